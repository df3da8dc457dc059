"""How loud each frame is. The network cannot say, because it takes the level out."""

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SAMPLES
from warpword.model.dtw.compiled import compiled

SILENCE_DB = -120.0  # the level of digital silence
EDGE_FRAMES = 2  # this much of a word's span may really belong to its neighbour


def frames_of(samples: np.ndarray) -> np.ndarray:
    """(frames, samples)."""
    return samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)


@compiled
def _levels(samples: np.ndarray) -> np.ndarray:
    levels = np.empty(len(samples) // FRAME_SAMPLES)
    for frame in range(len(levels)):
        first, total, squares = frame * FRAME_SAMPLES, 0.0, 0.0
        for at in range(first, first + FRAME_SAMPLES):
            value = samples[at] - samples[first]  # a flat frame is exactly zero, at any offset
            total, squares = total + value, squares + value * value
        power = (squares - total * total / FRAME_SAMPLES) / FRAME_SAMPLES
        levels[frame] = 10 * np.log10(power) if power > 10 ** (SILENCE_DB / 10) else SILENCE_DB
    return levels


def frame_levels(samples: np.ndarray) -> np.ndarray:
    """Each frame's power in dB, without its DC offset."""
    return _levels(np.ascontiguousarray(samples, np.float32))


def core(start: int, end: int) -> slice:
    """A span without its edges."""
    edge = min(EDGE_FRAMES, (end - start - 1) // 3)
    return slice(start + edge, end - edge)
