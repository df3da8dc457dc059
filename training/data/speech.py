"""Clean speech with the times of its words, and the edits that keep those times true."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from warpword.model.acoustic.architecture import HOP_SAMPLES
from warpword.model.audio.load import RATE_HZ
from warpword.training.data.manifests import Clip

TINY = 1e-12
WORD_DEPTH_DB = 30  # a word alone in a clip lasts as long as it is within this of its peak
UNTIMED = np.zeros((0, 2), int)


@dataclass(frozen=True)
class TimedClip(Clip):
    spans: tuple[tuple[int, int], ...] = ()  # each word's first sample, and the one after its last


class Speech(NamedTuple):
    samples: np.ndarray
    words: tuple[str, ...] = ()
    spans: np.ndarray = UNTIMED  # (words, 2) in samples, where the times are known

    def cut(self, start: int, stop: int) -> Speech:
        samples = self.samples[start:stop]
        return Speech(samples, self.words, (self.spans - start).clip(0, len(samples)))

    def padded(self, before: int, after: int) -> Speech:
        samples = np.zeros(before + len(self.samples) + after, np.float32)
        samples[before : len(samples) - after] = self.samples
        return Speech(samples, self.words, self.spans + before)

    def sped(self, speed: float) -> Speech:
        """Played faster or slower, which moves pitch and formants too."""
        samples = soxr.resample(self.samples, speed * RATE_HZ, RATE_HZ, "LQ")
        return Speech(samples, self.words, (self.spans / speed).astype(int).clip(0, len(samples)))


def spoken(clip: Clip, samples: np.ndarray) -> Speech:
    if isinstance(clip, TimedClip):
        return Speech(samples, clip.words, np.array(clip.spans))
    if len(clip.words) == 1:
        return Speech(samples, clip.words, np.array([extent(samples, WORD_DEPTH_DB)]))
    return Speech(samples, clip.words)


def loudness_db(samples: np.ndarray) -> np.ndarray:
    """Each hop's level under the loudest one's."""
    hops = samples[: len(samples) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    squares, sums = np.einsum("ij,ij->i", hops, hops), np.einsum("ij->i", hops)
    power = np.abs(squares - sums * sums / HOP_SAMPLES) + TINY
    return 10 * np.log10(power / power.max(initial=TINY))


def extent(samples: np.ndarray, depth_db: float, margin_hops: int = 0) -> tuple[int, int]:
    """A clip without the ends that are `depth_db` under the peak, or close to the noise floor."""
    levels = loudness_db(samples)
    floor = min(np.sort(levels)[len(levels) // 10] + 5, -18)
    (loud,) = np.nonzero(levels > max(-depth_db, floor))
    if len(loud) < 8:
        return 0, len(samples)
    first, last = max(0, loud[0] - margin_hops), loud[-1] + 1 + margin_hops
    return first * HOP_SAMPLES, last * HOP_SAMPLES


def glue(rng: Generator, parts: Sequence[Speech]) -> Speech:
    """One string from several single words, run together or with pauses."""
    pace, end, placed = rng.choice([0.0, 0.1, 0.4]), 0, list[tuple[int, Speech]]()
    for part in parts:
        word = part.cut(*extent(part.samples, rng.uniform(18, 40)))
        pause = rng.uniform(0.5, 2) if rng.random() < 0.02 else rng.uniform(-0.04, pace)
        at = max(0, end + int(pause * RATE_HZ)) if placed else 0
        end = max(end, at + len(word.samples))
        placed.append((at, word))
    joined = np.zeros(end, np.float32)
    for at, (samples, _, _) in placed:
        joined[at : at + len(samples)] += samples * (10 ** rng.uniform(-0.2, 0.2) / rms(samples))
    spans = np.concatenate([word.spans + at for at, word in placed])
    return Speech(joined, tuple(part.words[0] for part in parts), spans)


def respoken(rng: Generator, speech: Speech) -> Speech:
    """Change the speed, and the silence at each end."""
    if rng.random() < 0.8:
        speech = speech.sped(round(rng.normal(1.01, 0.09), 2))
    draw = rng.random()
    if draw < 0.4:
        # A word alone is often cut so tight that it loses its weak fricatives.
        depth = rng.uniform(16 if len(speech.words) == 1 else 24, 42)
        speech = speech.cut(*extent(speech.samples, depth, int(rng.integers(3))))
    if 0.3 < draw < 0.55:
        speech = speech.padded(*(rng.uniform(0, 0.45, 2) * RATE_HZ).astype(int))
    return speech


def rms(samples: np.ndarray) -> float:
    return float(np.einsum("i,i", samples, samples) / max(1, len(samples))) ** 0.5 + TINY
