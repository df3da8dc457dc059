"""Round off the peaks that too loud a recording has lost."""

import numpy as np

FULL_SCALE = (0.97, 1.0)  # the loudest sample of mu-law is 0.98
LONGEST_SECONDS = 0.005  # a voice's waveform turns sooner than this
MOST_GAIN = 6


def declipped(samples: np.ndarray, rate: float, peak: float) -> np.ndarray:
    """Bridge each run of samples at the `peak` with a cubic that keeps the slopes at its ends."""
    flat = np.abs(samples) >= 0.999 * peak
    runs = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2)
    starts, ends = runs.T
    brief = (ends - starts > 1) & (ends - starts < LONGEST_SECONDS * rate)
    starts, ends = runs[brief & (starts > 1) & (ends < len(samples) - 1)].T
    if not len(starts):
        return samples
    sizes = ends - starts
    before, after = (starts - 1).repeat(sizes), ends.repeat(sizes)
    steps = np.arange(len(before)) - (sizes.cumsum() - sizes).repeat(sizes) + 1
    share, places = steps / (after - before), before + steps
    first, last = samples[before], samples[after]
    rising, falling = first - samples[before - 1], samples[after + 1] - last
    bridge = first + (last - first) * share**2 * (3 - 2 * share)
    bridge += steps * (1 - share) * (rising * (1 - share) - falling * share)
    restored = samples.copy()
    restored[places] *= (bridge / samples[places]).clip(1, MOST_GAIN)
    return restored
