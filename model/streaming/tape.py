"""The audio of the utterance in hand."""

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SECONDS
from warpword.model.audio.load import RATE_HZ, Limits, load_audio

SAMPLE_BYTES = 4


def frames_in(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)


class Tape:
    """Samples at the client's own rate, so that they are later resampled just as a file's are.

    Positions are in the network's frames, and count from the start of what is held.
    """

    def __init__(self, rate: int, limits: Limits, start: float = 0) -> None:
        limits.check_shape(0, rate, 1)
        self.rate, self.limits = rate, limits
        self.start = start  # seconds into the stream
        self.data = bytearray()

    def _sample(self, frame: int | None) -> int:
        if frame is None:
            return len(self.data) // SAMPLE_BYTES
        return round(frame * FRAME_SECONDS * self.rate)

    def _slice(self, first: int, end: int | None) -> np.ndarray:
        held = self.data[SAMPLE_BYTES * self._sample(first) : SAMPLE_BYTES * self._sample(end)]
        return np.frombuffer(held, np.float32)

    @property
    def frames(self) -> int:
        return int(self._sample(None) / (FRAME_SECONDS * self.rate))

    def lacks(self, frame: int) -> int:
        """How many more samples it takes to reach a frame."""
        return self._sample(frame) - len(self.data) // SAMPLE_BYTES

    def seconds(self, end: int | None) -> float:
        """The time up to a frame. Here and below, None is the end of what is held."""
        return self._sample(end) / self.rate

    def samples(self, first: int, end: int | None) -> np.ndarray:
        """At the model's rate."""
        held = self._slice(first, end)
        return held if self.rate == RATE_HZ else load_audio(held, self.rate, limits=self.limits)

    def powers(self, first: int, end: int) -> list[float]:
        """Each frame's mean square, less any DC offset."""
        held = self._slice(first, end)
        size = len(held) // (end - first)
        rows = held[: size * (end - first)].reshape(-1, size)
        rows = rows - rows.sum(1, keepdims=True) / size
        return (np.vecdot(rows, rows) / size).tolist()

    def forget(self, end: int | None) -> None:
        self.start += self.seconds(end)
        del self.data[: SAMPLE_BYTES * self._sample(end)]
