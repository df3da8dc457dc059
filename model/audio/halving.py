"""Halve a sample rate. soxr takes longer to set up than this takes for a word or a live chunk."""

from functools import partial

import numpy as np

from warpword.model.compiled import compiled

# From 16 kHz: flat to 3600 Hz, 3 dB down at 3800 as soxr is, and 80 dB down from 4200.
TAPS, CUT_OFF = 96, 0.484
_SINC = np.sinc((np.arange(TAPS) - TAPS // 2) * CUT_OFF) * np.kaiser(TAPS + 1, 6)[:-1]
_LOW_PASS = (_SINC / _SINC.sum()).astype(np.float32)


class Halver:
    """In place of a `soxr.ResampleStream`. It holds the blocks until the last one."""

    def __init__(self) -> None:
        self._blocks: list[np.ndarray] = []

    def resample_chunk(self, block: np.ndarray, last: bool = False) -> np.ndarray:
        self._blocks.append(block)
        return _halved(np.concatenate(self._blocks), _LOW_PASS) if last else block[:0]


@partial(compiled, reorders=True)
def _halved(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    count, channels = samples.shape
    padded = np.zeros(count + TAPS, np.float32)
    halved = np.empty(((count + 1) // 2, channels), np.float32)
    for channel in range(channels):
        for i in range(count):
            padded[TAPS // 2 + i] = samples[i, channel]
        for at in range(len(halved)):
            total = np.float32(0)
            for i in range(TAPS):
                total += padded[np.uint64(2 * at + i)] * taps[i]
            halved[at, channel] = total
    return halved
