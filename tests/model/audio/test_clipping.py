import numpy as np
import pytest

from warpword.model.audio.load import RATE_HZ, load_audio

WAVE = np.sin(np.arange(4000) * 2 * np.pi * 170 / RATE_HZ).astype(np.float32)


@pytest.mark.parametrize("gain", [1.5, 3])
def test_clipped_peaks_are_mostly_restored(gain):
    clipped = (gain * WAVE).clip(-1, 1)
    restored = load_audio(clipped, RATE_HZ)
    assert (restored - gain * WAVE).std() < (clipped - gain * WAVE).std() / 3


@pytest.mark.parametrize("samples", [0.9 * WAVE, np.ones(4000), np.repeat([0.0, 1.0, 0.0], 500)])
def test_other_sound_is_left_as_it_is(samples):
    np.testing.assert_array_equal(load_audio(samples, RATE_HZ), samples)
