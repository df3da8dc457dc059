"""The network's shape and timing, known without torch."""

from dataclasses import dataclass

from warpword.model.audio.load import RATE_HZ

BAND_HZ = (80.0, 3800.0)  # clear of mains hum and of where resamplers differ
WINDOW_SAMPLES = 200
HOP_SAMPLES = 80
STRIDE = 2  # filterbank frames to a feature frame
FRAME_SAMPLES = HOP_SAMPLES * STRIDE
FRAME_SECONDS = FRAME_SAMPLES / RATE_HZ
STEM_CONTEXT_FRAMES = 2


@dataclass(frozen=True)
class FrontEnd:
    """How the filterbank takes the level out: against the loudest hop in a window.

    The window is about one word long, so a knock or a loud word does not hide its neighbours.
    """

    past_hops: int = 16
    future_hops: int = 14
    range_db: float = 60.0  # how far under that level a band can still be told from silence


@dataclass(frozen=True)
class Architecture:
    bands: int = 40
    stem_channels: int = 32
    width: int = 160
    dilations: tuple[int, ...] = (1, 2, 3, 4, 3, 2, 1)
    dimension: int = 96
    scale: float = 16.0  # the distance between a frame and a template position at right angles
    hidden: tuple[int, ...] = ()  # each layer's channels, where pruning left fewer than `width`
    front_end: FrontEnd = FrontEnd()

    @property
    def channels(self) -> tuple[int, ...]:
        return self.hidden or (self.width,) * len(self.dilations)

    @property
    def context(self) -> tuple[int, int]:
        """How many feature frames of audio before and after it a frame depends on."""
        reach = sum(self.dilations) + STEM_CONTEXT_FRAMES
        past, future = self.front_end.past_hops, self.front_end.future_hops
        return reach + past // STRIDE, reach + future // STRIDE + 2


def frame_count(samples: int) -> int:
    """How many feature frames a clip gives."""
    return max(0, (samples - WINDOW_SAMPLES) // FRAME_SAMPLES + 1)


def samples_of(frames: slice) -> slice:
    """The fewest samples that give these frames."""
    return slice(frames.start * FRAME_SAMPLES, (frames.stop - 1) * FRAME_SAMPLES + WINDOW_SAMPLES)
