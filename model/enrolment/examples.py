"""Find the words in recorded examples: one in an untrimmed clip, or each word of a string."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from warpword.model.acoustic.architecture import FRAME_SAMPLES, FRAME_SECONDS
from warpword.model.audio.load import RATE_HZ
from warpword.model.decoding.search import Segment
from warpword.model.errors import DataError, WarpwordError
from warpword.model.recognizer import Recognizer

MAX_WORD_SECONDS = 5
MAX_PAUSE_FRAMES = 30  # speech further than this from the loudest is not part of the word
MIN_WORD_FRAMES = 4
# Low, because the words that the model doubts are the ones worth learning. A word that was not said
# at all, as when the transcript is wrong, is usually far below it.
MIN_ALIGNED_CONFIDENCE = 0.05


class Example(NamedTuple):
    label: str
    samples: np.ndarray  # from `load_audio`
    name: str  # what warnings call it


class Speech(NamedTuple):
    name: str
    features: np.ndarray  # (frames, dimension), of the word alone
    copies: tuple[np.ndarray, ...] = ()  # the same, of the recording played at other speeds


def digest(samples: np.ndarray) -> str:
    """It tells whether a recording is one that was seen before, and nothing of what was said."""
    return hashlib.blake2b(samples.tobytes(), digest_size=6).hexdigest()


def _played_at(speed: float, base: Recognizer, samples: np.ndarray, span: range) -> np.ndarray:
    """The features of some frames. Speed moves pitch and formants too, as another voice would."""
    before, after = base.model.architecture.context
    first = max(0, span.start - before)
    around = samples[first * FRAME_SAMPLES : (span.stop + after) * FRAME_SAMPLES]
    features = base.decoder.encoder(soxr.resample(around, speed * RATE_HZ, RATE_HZ), "features")
    return features[int((span.start - first) / speed) : round((span.stop - first) / speed)].copy()


def loudest_speech(
    base: Recognizer, example: Example, speeds: Sequence[float] = ()
) -> Speech | None:
    """The loudest run of speech in an untrimmed example, with a copy at each of `speeds`."""
    decoder, runs = base.decoder, list[list[Segment]]()
    hypotheses = decoder.unconstrained(decoder.distances(example.samples))
    for segment in hypotheses[0].segments if hypotheses else ():
        if not runs or segment.start - runs[-1][-1].end > MAX_PAUSE_FRAMES:
            runs.append([])
        runs[-1].append(segment)

    def power(run: list[Segment]) -> float:
        samples = example.samples[run[0].start * FRAME_SAMPLES : run[-1].end * FRAME_SAMPLES]
        return float(samples.var()) * len(samples)

    run = max(runs, key=power, default=None)
    if not run or run[-1].end - run[0].start < MIN_WORD_FRAMES:
        return None
    features = decoder.encoder(example.samples, "features")[run[0].start : run[-1].end].copy()
    if len(features) * FRAME_SECONDS > MAX_WORD_SECONDS:
        raise DataError(f"{example.name}: over {MAX_WORD_SECONDS} s of speech; say the word once")
    span = range(run[0].start, run[-1].end)
    copies = (_played_at(speed, base, example.samples, span) for speed in speeds)
    return Speech(example.name, features, tuple(copies))


def aligned_speech(
    base: Recognizer, example: Example, warnings: list[str]
) -> Iterator[tuple[str, Speech]]:
    """Each word of an example whose label is a transcript, less those that align badly."""
    try:
        words = base.align(example.samples, example.label, RATE_HZ)
    except WarpwordError as error:
        if error.code != "no_alignment":
            raise WarpwordError(f"{example.name}: {error}", error.code) from None
        warnings.append(f"{example.name}: too short for its text, so it is left out")
        return
    features = base.decoder.encoder(example.samples, "features")
    for number, word in enumerate(words, 1):
        name = f"{example.name}, word {number}"
        start, end = round(word.start / FRAME_SECONDS), round(word.end / FRAME_SECONDS)
        if word.confidence < MIN_ALIGNED_CONFIDENCE or end - start < MIN_WORD_FRAMES:
            warnings.append(f"{name}: does not match the text, so it is left out")
        # A numeral can be said with a word that has no template, as the "and" of 105.
        elif word.word in base.model.inventory.words:
            yield word.word, Speech(name, features[start:end].copy())
