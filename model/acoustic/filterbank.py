"""Log-mel filterbank frames, the same for serving and for training."""

import numpy as np

from warpword.model.acoustic.architecture import (
    BAND_HZ,
    HOP_SAMPLES,
    WINDOW_SAMPLES,
    Architecture,
)
from warpword.model.audio.load import RATE_HZ
from warpword.model.dtw.compiled import compiled

FFT_SAMPLES = 256
PRE_EMPHASIS = 0.9
QUIETEST_LEVEL = 1e-8  # about the rounding noise of 16-bit audio
MEL_KNEE_HZ = 700
WINDOW = np.hanning(WINDOW_SAMPLES).astype(np.float32)
# What a DC offset adds to each bin, for each unit that it adds to the first.
LEAKAGE = np.fft.rfft(WINDOW / WINDOW.sum(), FFT_SAMPLES).astype(np.complex64)


def _mel_weights(bands: int) -> np.ndarray:
    """(bands, bins): mel triangles, times the pre-emphasis and the FFT's scale."""
    low, high = BAND_HZ
    corners = np.geomspace(low + MEL_KNEE_HZ, high + MEL_KNEE_HZ, bands + 2) - MEL_KNEE_HZ
    hertz = np.fft.rfftfreq(FFT_SAMPLES, 1 / RATE_HZ)
    tilt = 1 + PRE_EMPHASIS**2 - 2 * PRE_EMPHASIS * np.cos(2 * np.pi * hertz / RATE_HZ)
    triangles = [np.interp(hertz, corners[band : band + 3], (0, 1, 0)) for band in range(bands)]
    return (FFT_SAMPLES**2 * tilt * triangles).astype(np.float32)


@compiled
def _windowed(samples: np.ndarray, window: np.ndarray, hop_samples: int) -> np.ndarray:
    """(hops, `FFT_SAMPLES`). Left to pad them itself, numpy would transform them one by one."""
    hops = max(0, (len(samples) - len(window)) // hop_samples + 1)
    frames = np.zeros((hops, FFT_SAMPLES), np.float32)
    for hop in range(hops):
        heard = samples[hop * hop_samples :]
        for at in range(len(window)):
            frames[hop, at] = heard[at] * window[at]
    return frames


@compiled
def _energies(
    spectra: np.ndarray, leakage: np.ndarray, weights: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    """(hops, bands), without each hop's DC offset. `spans` are the bins that each band weighs."""
    energies = np.empty((len(spectra), len(weights)), np.float32)
    powers = np.empty(len(leakage), np.float32)
    for hop in range(len(spectra)):
        offset = spectra[hop, 0].real
        for at in range(len(powers)):
            real = spectra[hop, at].real - offset * leakage[at].real
            imaginary = spectra[hop, at].imag - offset * leakage[at].imag
            powers[at] = real * real + imaginary * imaginary
        for band in range(len(weights)):
            total = np.float32(0)
            for at in range(spans[band, 0], spans[band, 1]):
                total += weights[band, at] * powers[at]
            energies[hop, band] = total
    return energies


@compiled
def _take_level_out(energies: np.ndarray, past: int, future: int, floor: float) -> None:
    hops, bands = energies.shape
    means = np.empty(hops, np.float32)
    for hop in range(hops):
        means[hop] = energies[hop].sum() / bands
    for hop in range(hops):
        level = QUIETEST_LEVEL
        for mean in means[max(0, hop - past) : hop + future + 1]:
            level = max(level, mean)
        gain = np.float32(1 / level)
        for band in range(bands):
            energies[hop, band] = energies[hop, band] * gain + np.float32(floor)


class Filterbank:
    """Band energies relative to the loudest nearby frame, so that the level does not matter."""

    def __init__(self, architecture: Architecture) -> None:
        self.front_end, self.weights = architecture.front_end, _mel_weights(architecture.bands)
        used = self.weights > 0
        self.spans = np.column_stack([first := used.argmax(1), first + used.sum(1)]).astype(
            np.uint32
        )

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(samples,) to (hops, bands), roughly from -2 to 2."""
        frames = _windowed(np.ascontiguousarray(samples, np.float32), WINDOW, HOP_SAMPLES)
        spectra = np.fft.rfft(frames, norm="forward")  # unscaled, it would be in double precision
        bands = _energies(spectra, LEAKAGE, self.weights, self.spans)
        front_end = self.front_end
        floor = 10 ** (-front_end.range_db / 10)
        _take_level_out(bands, front_end.past_hops, front_end.future_hops, floor)
        return np.log(bands, bands) / 3 + 2
