"""Find the words' times by forced alignment, and cut speech into short pieces and single words.

The times tell augmentation where to break a word. The single words are glued into new strings:
without them, most real voices would say no number, and the teens would come in counting order.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from tqdm import tqdm

from warpword.model.acoustic.architecture import FRAME_SAMPLES, HOP_SAMPLES
from warpword.model.acoustic.encoder import Encoder
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.dtw import graph
from warpword.model.dtw.numba_path import cost_to_go, forward
from warpword.model.language.pronunciations import pronunciations
from warpword.model.store.atomic import atomic_write
from warpword.model.store.modelfile import Model
from warpword.training.data.manifests import Clip
from warpword.training.data.speech import Speech, TimedClip, loudness_db, rms
from warpword.training.fit.lexicon import Lexicon
from warpword.training.recipe import mixture, teacher
from warpword.training.recipe.phrases import CHOICES

MAX_FRAME_REGRET = 1.5  # how much worse than the unconstrained search an alignment may fit
MAX_GUESS_REGRET = 0.5  # the same for a piece of a model-labelled transcript
PAUSE_MARGIN, MIN_PAUSE_SAMPLES = int(0.1 * RATE_HZ), int(0.4 * RATE_HZ)
PIECE_SAMPLES = (int(1.2 * RATE_HZ), 4 * RATE_HZ)
PIECE_MARGIN, WORD_MARGIN = int(0.4 * RATE_HZ), int(0.08 * RATE_HZ)
MIN_NUMBER_SAMPLES, MIN_OTHER_SAMPLES = 10 * FRAME_SAMPLES, 15 * FRAME_SAMPLES
# How far a weak consonant may reach beyond its word's alignment.
LEADING_HOPS = {
    "S": 14,
    "SH": 14,
    "F": 10,
    "TH": 10,
    "Z": 8,
    "CH": 8,
    "T": 7,
    "K": 7,
    "HH": 6,
    "P": 5,
}
TRAILING_HOPS = {"S": 20, "SH": 14, "CH": 14, "Z": 10, "F": 10, "TH": 10, "T": 10, "K": 10, "V": 8}
MAX_REPEATS = 2  # of a word outside the vocabulary
# Tests of enrolment and of typed words need words that training never heard alone.
NEVER_ALONE = {"yes", "stop", "happy", "marvin", "sheila", *CHOICES.replace("|", " ").split()}


class Aligner:
    def __init__(self, model: Model) -> None:
        self.encoder, self.springs = Encoder(model), model.springs
        self.lexicon = Lexicon(inventory := model.inventory)
        self.loop = graph.loop(inventory, [*range(inventory.background), *inventory.filler])

    def __call__(
        self, samples: np.ndarray, words: tuple[str, ...], max_regret: float = MAX_FRAME_REGRET
    ) -> Speech | None:
        """The speech with its words' times, or None if they do not fit it."""
        distances = self.encoder(samples, "distances")
        transcript = [self.lexicon.spellings(word) for word in words]
        chain = graph.chain(self.lexicon.inventory, transcript)
        # A chain's first states lie between its words.
        before = forward(distances, self.springs, chain)[:, : len(words) + 1]
        after = cost_to_go(self.springs, chain)(distances)
        best, free = before[-1, -1], forward(distances, self.springs, self.loop)[-1, 0]
        if not best - free < max_regret * len(distances):
            return None
        visited = before + after[:, : len(words) + 1] < best + 1e-6
        first, last = visited.argmax(0), len(distances) - visited[::-1].argmax(0)
        # A word with no spelling keeps returning to the state before it.
        starts = np.where(list(map(bool, transcript)), last[:-1], first[:-1])
        spans = np.column_stack([starts, first[1:]]) * FRAME_SAMPLES
        return with_weak_edges(Speech(samples, words, spans))


def with_weak_edges(speech: Speech) -> Speech:
    """Widen words over their weak first and last consonants, which the aligner takes for pauses.

    Without this, "six" would be little more than its vowel.
    """
    levels, hops = loudness_db(speech.samples), speech.spans // HOP_SAMPLES
    audible = np.flatnonzero(levels > max(np.percentile(levels, 5) + 5, -45))
    phones = [(pronunciations(word) or [("",)])[0] for word in speech.words]
    leads = [*(LEADING_HOPS.get(sounds[0], 0) for sounds in phones), 0]
    trails = [0, *(TRAILING_HOPS.get(sounds[-1], 0) for sounds in phones)]
    gaps = np.concatenate([[0], hops.ravel(), [len(levels)]]).reshape(-1, 2)
    for pause, trail, lead in zip(gaps, trails, leads, strict=True):
        (start, stop), share = pause, min(1, (pause[1] - pause[0]) / max(1, trail + lead))
        heard = audible[(start <= audible) & (audible < stop)]
        pause[0] = heard[heard + 1 <= start + share * trail].max(initial=start - 1) + 1
        pause[1] = heard[heard >= stop - share * lead].min(initial=stop)
    return speech._replace(spans=gaps.ravel()[1:-1].reshape(-1, 2) * HOP_SAMPLES)


def _part(speech: Speech, first: int, after: int, margin: int) -> Speech:
    """Some of the words, with up to `margin` samples of the pauses round them."""
    spans, overlap = speech.spans, FRAME_SAMPLES // 2
    earliest = (spans[first - 1, 1] + spans[first, 0]) // 2 if first else 0
    latest = (spans[after - 1, 1] + spans[after, 0]) // 2 if after < len(spans) else np.inf
    start, stop = spans[first, 0] - margin, spans[after - 1, 1] + margin
    chosen = Speech(speech.samples, speech.words[first:after], spans[first:after])
    return chosen.cut(max(start, earliest), int(min(stop, latest + overlap)))


def pieces(speech: Speech) -> Iterator[Speech]:
    """Runs of words of a few seconds, parted at the longest pauses."""
    (starts, stops), (shortest, longest), first = speech.spans.T, PIECE_SAMPLES, 0
    while first < len(starts):
        lengths, after = stops[first:-1] - starts[first], len(starts)
        if len(lengths) and stops[-1] - starts[first] > longest:
            gaps = (starts[first + 1 :] - stops[first:-1] + 1) * (lengths > shortest)
            after = first + 1 + int(np.argmax(gaps * (lengths <= longest)))
        yield _part(speech, first, after, PIECE_MARGIN)
        first = after


def single_words(speech: Speech, lexicon: Lexicon, counts: Counter[str]) -> Iterator[Speech]:
    """The words that are long enough to stand alone. `counts` keeps common ones from repeating."""
    for index, (word, (start, stop)) in enumerate(zip(speech.words, speech.spans, strict=True)):
        if stop - start < (MIN_NUMBER_SAMPLES if lexicon.covers([word]) else MIN_OTHER_SAMPLES):
            continue
        if lexicon.is_ambiguous([word]):  # said in full, "too" is as good a "two" as any
            word = lexicon.inventory.words[lexicon.spellings(word)[-1][0]]
        elif not lexicon.covers([word]):
            counts[word] += 1
            kept_out = word in NEVER_ALONE or word in mixture.HELD_OUT_WORDS
            if counts[word] > MAX_REPEATS or kept_out or not lexicon.sounds(word):
                continue
        yield _part(speech, index, index + 1, WORD_MARGIN)._replace(words=(word,))


def pauses(speech: Speech) -> Iterator[Speech]:
    """The long ones, which hold a real room's sound, breaths and handling noise."""
    edges = np.concatenate([[-PAUSE_MARGIN], speech.spans.ravel(), [len(speech.samples)]])
    for start, stop in edges.reshape(-1, 2) + np.array([PAUSE_MARGIN, -PAUSE_MARGIN]):
        pause = speech.samples[start : max(start, stop)]
        # A loud one may hold a word that the aligner missed.
        if len(pause) >= MIN_PAUSE_SAMPLES and 1e-3 < rms(pause) / rms(speech.samples) < 0.15:
            yield Speech(pause / np.abs(pause).max())


def _cuts(align: Aligner, clip: Clip, counts: Counter[str]) -> Iterator[tuple[Speech, str]]:
    """Each with its kind."""
    samples, source = load_audio(clip.path), mixture.source(clip)
    is_guess = source == teacher.SOURCE
    if not (
        speech := align(
            samples / np.abs(samples).max(), clip.words, np.inf if is_guess else MAX_FRAME_REGRET
        )
    ):
        return
    for piece in pieces(speech):
        # The teacher mishears a word in five, and now and then leaves a sentence out.
        if not is_guess or align(piece.samples, piece.words, MAX_GUESS_REGRET):
            yield piece, ""
            if source not in mixture.PLAIN_VOICES:
                yield from (
                    (one, mixture.EXCERPT) for one in single_words(piece, align.lexicon, counts)
                )
    if not is_guess and source not in mixture.SYNTHETIC:
        yield from ((one, "") for one in pauses(speech))


def cut_up(model: Model, clips: Sequence[Clip], listing: Path, seed: int) -> None:
    """Write the pieces, words and pauses of `clips` beside `listing`, with model-labelled times."""
    listing.parent.mkdir(parents=True, exist_ok=True)
    align, counts, rows = Aligner(model), Counter[str](), list[dict]()
    for clip in tqdm(random.Random(seed).sample(clips, len(clips)), "aligning", disable=None):
        for (samples, words, spans), kind in _cuts(align, clip, counts):
            if len(samples) >= MIN_NUMBER_SAMPLES:
                soundfile.write(listing.with_name(name := f"{len(rows):05}.wav"), samples, RATE_HZ)
                row = {"path": name, "text": " ".join(words), "speaker": clip.speaker, "kind": kind}
                rows.append(row | {"spans": spans.tolist()})
    with atomic_write(listing) as file:
        file.write(json.dumps(rows).encode())


def read_cuts(listing: Path) -> list[Clip]:
    def clip(path: str, spans: list[list[int]], **labels: Any) -> Clip:
        return TimedClip(listing.with_name(path), spans=tuple((a, b) for a, b in spans), **labels)

    return [clip(**row) for row in json.loads(listing.read_bytes())]
