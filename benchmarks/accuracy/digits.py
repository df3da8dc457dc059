"""Digits wrong with rejection off: by set, by line and noise, and beside Whisper."""

import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.accuracy.material import Material, audio
from benchmarks.accuracy.tally import Alter, brief, outcomes
from benchmarks.common import Row
from benchmarks.peers import Whisper, prepared
from warpword import Recognizer
from warpword.model.audio.load import RATE_HZ
from warpword.training.data import augment
from warpword.training.data.manifests import Clip
from warpword.training.evaluation.scores import Outcome, summarise

LINES: dict[str, Alter] = {"Clean": np.asarray, "Telephone": augment.telephone}
NOISES_DB = (20, 10, 0)
CONDITIONS = (*LINES, *(f"{snr_db} dB" for snr_db in NOISES_DB))
WHISPER_CLIPS = 100


def noisy(noises: list[Clip], snr_db: float, samples: np.ndarray) -> np.ndarray:
    """The same noise for the same clip in every run; the ratio is of whole-clip powers."""
    rng = np.random.default_rng(zlib.crc32(samples.tobytes()))
    noise = augment.excerpt(rng, audio(noises[rng.integers(len(noises))]), len(samples))
    return augment.add_noise(samples, noise, snr_db)


def _heard(recognizer: Recognizer, clips: list[Clip], alter: Alter) -> list[Outcome]:
    is_single = all(len(clip.words) == 1 for clip in clips)
    return outcomes(recognizer, clips, alter, grammar="digit" if is_single else "digits")


def _errors(heard: list[Outcome]) -> str:
    return brief(summarise(heard, 0)["word_errors"])


def errors(recognizer: Recognizer, sets: Material) -> Iterator[Row]:
    conditions = list(LINES.values())
    conditions += [partial(noisy, sets.noise, snr_db) for snr_db in NOISES_DB]
    for name, clips in (sets.large | sets.digits | sets.strings | sets.children).items():
        yield [name, *(_errors(_heard(recognizer, clips, alter)) for alter in conditions)]


def beside_whisper(recognizer: Recognizer, sets: Material) -> Iterator[Row]:
    whisper, alter = Whisper("small"), partial(noisy, sets.noise, 10)
    for name, clips in (sets.digits | sets.strings | sets.children).items():
        ours = _heard(recognizer, clips[:: max(1, round(len(clips) / WHISPER_CLIPS))], alter)
        theirs = []
        for one in ours:
            digits = whisper(prepared(alter(audio(one.clip)), RATE_HZ))
            theirs.append(one._replace(heard=tuple(digits[: 1 if name in sets.digits else None])))
        yield [name, len(ours), _errors(ours), _errors(theirs)]
