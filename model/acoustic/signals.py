"""What a model hears: the telephone's band as samples, and the treble above it as energies.

All else works on the 8 kHz samples alone, so a call pays nothing for what only a browser sends.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import soxr

from warpword.model.acoustic.architecture import (
    HOP_SAMPLES,
    STRIDE,
    TREBLE_BANDS,
    WINDOW_SAMPLES,
    hop_count,
)
from warpword.model.audio.load import RATE_HZ, WIDE_HZ
from warpword.model.dtw.compiled import compiled

WIDE_HOP = HOP_SAMPLES * WIDE_HZ // RATE_HZ
WIDE_FRAME = WIDE_HOP * STRIDE
WIDE_WINDOW = WINDOW_SAMPLES * WIDE_HZ // RATE_HZ
TREBLE_HZ = np.linspace(4500, 7300, TREBLE_BANDS)  # centres, clear of anything that a call holds
# The bands are broad, so each is measured in short glances, of which a window holds eight.
GLANCE_SAMPLES, GLANCE_STEP, GLANCES = 96, 40, 8
GLANCES_A_HOP = WIDE_HOP // GLANCE_STEP
TREBLE_GAIN = 6.0  # so that white noise is about as strong here as in the highest mel band

_PHASES = np.outer(TREBLE_HZ, 2 * np.pi * np.arange(GLANCE_SAMPLES) / WIDE_HZ)
_WAVES = (np.stack([np.cos(_PHASES), np.sin(_PHASES)], 1) * np.blackman(GLANCE_SAMPLES)).astype("f")
_WEIGHTS = (TREBLE_GAIN * np.hanning(GLANCES + 2)[1:-1] ** 2).astype(np.float32)
# Flat to 3500 Hz, and 60 dB down wherever it would fold into a mel band.
TAPS, CUT_OFF_HZ = 96, 3870
_SINC = (
    np.sinc((np.arange(TAPS) - TAPS // 2) * 2 * CUT_OFF_HZ / WIDE_HZ) * np.kaiser(TAPS + 1, 6)[:-1]
)
_LOW_PASS = (_SINC / _SINC.sum()).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Signal:
    samples: np.ndarray  # at `RATE_HZ`
    treble: np.ndarray | None = None  # (bands, hops), or None if nothing is known of it

    @classmethod
    def of(cls, samples: np.ndarray, rate: int) -> Signal:
        """From float32 samples at `RATE_HZ` or at `WIDE_HZ`."""
        if rate == RATE_HZ or not len(samples):
            return cls(samples)
        # The filter starts from silence, and would turn a DC offset into a click.
        samples = samples - samples[:rate].sum() / min(rate, len(samples))
        narrow = narrowed(samples)
        return cls(narrow, _treble(samples, hop_count(len(narrow)), _WAVES, _WEIGHTS))

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, span: slice) -> Signal:
        """A span of samples, which starts at a hop."""
        samples, first = self.samples[span], span.start // HOP_SAMPLES
        if self.treble is None:
            return Signal(samples)
        return Signal(samples, self.treble[:, first : first + hop_count(len(samples))])


def narrowed(wide: np.ndarray) -> np.ndarray:
    """Not by soxr, which takes longer to set up than this takes for a word."""
    return _halved(np.ascontiguousarray(wide, np.float32), _LOW_PASS)


def widened(narrow: np.ndarray) -> np.ndarray:
    return soxr.resample(narrow, RATE_HZ, WIDE_HZ)


@partial(compiled, reorders=True)
def _halved(wide: np.ndarray, taps: np.ndarray) -> np.ndarray:
    padded = np.zeros(len(wide) + TAPS, np.float32)
    for i in range(len(wide)):
        padded[TAPS // 2 + i] = wide[i]
    narrow = np.empty((len(wide) + 1) // 2, np.float32)
    for at in range(len(narrow)):
        total = np.float32(0)
        for i in range(TAPS):
            total += padded[np.uint64(2 * at + i)] * taps[i]
        narrow[at] = total
    return narrow


@partial(compiled, reorders=True)
def _treble(wide: np.ndarray, hops: int, waves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    energies = np.zeros((len(waves), hops), np.float32)
    powers = np.empty((len(waves), (hops - 1) * GLANCES_A_HOP + GLANCES), np.float32)
    for glance in range(powers.shape[1] if hops else 0):
        seen = wide[glance * GLANCE_STEP :]
        for band in range(len(waves)):
            real = imaginary = np.float32(0)
            for i in range(GLANCE_SAMPLES):
                real += seen[i] * waves[band, 0, i]
                imaginary += seen[i] * waves[band, 1, i]
            powers[band, glance] = real * real + imaginary * imaginary
    for band in range(len(waves)):
        for hop in range(hops):
            for glance in range(GLANCES):
                energies[band, hop] += weights[glance] * powers[band, hop * GLANCES_A_HOP + glance]
    return energies
