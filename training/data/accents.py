"""Change how each sound of a clip is formed, which differs most from one speaker to the next."""

from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import fft

from warpword.training.data.augment import rows_at

ENVELOPE_TERMS = 13  # of a frame's cosine series: these hold the formants, the rest the pitch
VOWEL_HOPS, CONSONANT_HOPS = 16, 9
FORMANT_SHIFT_BANDS = (0.25, 0.6, 0.7, 0.7, 0.5)  # deviations, from the lowest band to the highest
LEVEL_CHANGE = 0.2  # about 2.5 dB


@cache
def _smoother(bands: int) -> np.ndarray:
    cosines = fft.dct(np.eye(bands, dtype=np.float32), axis=0, norm="ortho")[:ENVELOPE_TERMS]
    return np.asarray(cosines.T @ cosines)


def _across(knots: np.ndarray, bands: int) -> np.ndarray:
    """Values (rows, knots) that are spread evenly over the bands, joined by straight lines."""
    return rows_at(knots.T.astype(np.float32), np.linspace(0, knots.shape[1] - 1, bands)).T


def _field(rng: Generator, shape: tuple[int, ...], hops: int, spread: np.ndarray) -> np.ndarray:
    """Smooth noise over time and frequency, which changes about every `hops`."""
    knots = rng.normal(0, spread, (shape[0] // hops + 2, len(spread)))
    return rows_at(_across(knots, shape[1]), np.arange(shape[0]) / hops)


def accented(rng: Generator, bands: np.ndarray) -> np.ndarray:
    """Frames (hops, bands) whose formants, and each sound's strength, wander from their own.

    The harmonics stay where they are, so that pitch says less about the formants.
    """
    count, spread = bands.shape[1], np.array(FORMANT_SHIFT_BANDS)
    envelope = bands @ _smoother(count)
    harmonics = (bands - envelope) * np.float32(rng.uniform(0.5, 1.3))
    shift = _field(rng, bands.shape, VOWEL_HOPS, spread)
    shift += _across(spread[None] * rng.normal(0, 0.7), count)
    places = (np.arange(count, dtype=np.float32) + shift).clip(0, count - 1.001)
    low, share = places.astype(int), places % 1
    below, above = (np.take_along_axis(envelope, low + step, 1) for step in (0, 1))
    envelope = below + (above - below) * share
    level = envelope.mean(1, keepdims=True)
    envelope = level + (envelope - level) * np.float32(np.exp(rng.normal(0, 0.12)))
    gains = _field(rng, bands.shape, CONSONANT_HOPS, np.full(3, LEVEL_CHANGE))
    changed = envelope + harmonics + gains * (np.ptp(bands, axis=1, keepdims=True) > 0.1)
    return np.asarray(np.maximum(changed, bands.min()))  # digital silence stays as it is
