"""What lay behind a result: the spectrogram, and each word's energies and warps."""

from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, Field

from warpword.model.acoustic.architecture import FRAME_SECONDS, STRIDE, frame_count
from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.levels import frame_levels
from warpword.model.decoding.listener import Listener
from warpword.model.decoding.search import Segment, best_warp
from warpword.model.dtw import graph
from warpword.model.dtw.inventory import Inventory
from warpword.model.errors import LimitError
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.result import Result

MAX_FRAMES = 3000
LISTED_ENERGIES = 12
BAND_RANGE = (-1.85, 3.0)
BAND_STEP_A_DB = np.log(10) / 10 / 3  # a band is a third of the natural log of its energy


class Warp(BaseModel):
    word: str
    template_length: int
    positions: list[int] = Field(description="The template position matched with each frame.")


class Span(BaseModel):
    start: float
    end: float
    energies: dict[str, float] = Field(description="The best words for this stretch, best first.")
    warps: list[Warp] = Field(description="Against the word that was read, then its closest rival.")


class Explanation(BaseModel):
    result: Result
    frame_seconds: float
    spectrogram: list[list[int]] = Field(description="Frames of mel bands, low first, 0 to 255.")
    spans: list[Span] = Field(
        description="One for each word of a match, or else of what was heard."
    )


def _warp(listener: Listener, distances: np.ndarray, label: int) -> Warp:
    """Against the best of a term's templates, or of its spellings joined into one template."""
    model, term = listener.model, listener.terms[label]
    spans, lengths = model.inventory.units, model.inventory.lengths
    if term.kind == "template":
        ((entry,),) = term.slots[0]
        units, sizes = list(spans[entry]), lengths[entry]
    else:
        entries = [entry for slot in term.slots for entry in slot[0]]
        units = [unit for entry in entries for unit in spans[entry][: lengths[entry][0]]]
        sizes = (len(units),)
    network = graph.expand(Inventory(("",), ("",), (), (sizes, (1,))), [(0, 1, 0)], [1])
    columns = np.ascontiguousarray(distances[:, units])
    positions = best_warp(columns, model.springs[units], network, listener.backend)
    for length in sizes:
        if not len(positions) or positions[0] < length:
            break
        positions -= length
    return Warp(word=term.text, template_length=length, positions=positions.tolist())


def _span(decoding: Decoding, word: Segment) -> Span:
    listener, frames = decoding.listener, decoding.distances[word.start : word.end]
    costs, ranked = listener.term_energies(frames), dict[str, int]()
    costs.setdefault(word.label, word.energy)  # what was heard may be outside the grammar
    for label in sorted(costs, key=costs.__getitem__):
        if np.isfinite(costs[label]):
            ranked.setdefault(listener.terms[label].text, label)
    rivals = [label for text, label in ranked.items() if text != listener.terms[word.label].text]
    return Span(
        start=round(word.start * FRAME_SECONDS, 2),
        end=round(word.end * FRAME_SECONDS, 2),
        energies={text: round(costs[ranked[text]], 2) for text in islice(ranked, LISTED_ENERGIES)},
        warps=[_warp(listener, frames, label) for label in (word.label, *rivals[:1])],
    )


def _spectrogram(recognizer: Recognizer, samples: np.ndarray) -> list[list[int]]:
    """The filterbank takes the level out, so a pause would look like speech. This puts it back."""
    if not len(bands := recognizer.decoder.encoder(samples, "bands")):
        return []
    front_end = recognizer.model.architecture.front_end
    past, future = front_end.past_hops // STRIDE, front_end.future_hops // STRIDE
    levels = np.pad(frame_levels(samples)[: len(bands)], (past, future), "edge")
    nearby = sliding_window_view(levels, past + future + 1).max(1, keepdims=True)
    bands = bands + BAND_STEP_A_DB * (nearby - nearby.max())
    return np.interp(bands, BAND_RANGE, (0, 255)).astype(int).tolist()


def explain(recognizer: Recognizer, samples: np.ndarray, options: Options) -> Explanation:
    if frame_count(len(samples)) > MAX_FRAMES:
        seconds = MAX_FRAMES * FRAME_SECONDS
        raise LimitError(f"only clips of up to {seconds:g} s can be explained", "too_long")
    decoding = recognizer.decode(samples, options)
    result = recognizer.result(decoding, options)
    # A refusal shows the best answer only if that is what was heard, and silence shows nothing.
    shown = decoding.heard
    if result.status == "match" or result.reason in ("unsure", "ambiguous"):
        shown = decoding.answers[0].candidate
    segments = shown.hypothesis.words if shown and result.status != "no_speech" else []
    return Explanation(
        result=result,
        frame_seconds=FRAME_SECONDS,
        spectrogram=_spectrogram(recognizer, samples),
        spans=[_span(decoding, s) for s in segments if decoding.listener.terms[s.label].is_word],
    )
