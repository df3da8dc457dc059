import numpy as np
import pytest
import soxr
from support import PIN

from warpword.model.audio.halving import Halver
from warpword.model.audio.load import load_audio


@pytest.mark.parametrize(("hertz", "gain"), [(100, 1), (3400, 1), (4200, 0), (7900, 0)])
def test_halving_keeps_a_call_in_time_and_folds_nothing_into_it(hertz, gain):
    wide = 0.5 * np.sin(2 * np.pi * hertz * np.arange(16000) / 16000).astype(np.float32)
    np.testing.assert_allclose(load_audio(wide, 16000)[50:-50], gain * wide[100:-100:2], atol=1e-3)


def test_speech_comes_out_as_it_does_from_soxr():
    wide = soxr.resample(load_audio(PIN), 8000, 16000)
    wide -= wide[:16000].mean()
    difference = load_audio(wide, 16000) - soxr.resample(wide, 16000, 8000)
    assert 0 < difference.std() < 0.02 * wide.std()


@pytest.mark.parametrize("count", [1, 2, 95, 1001])
def test_blocks_and_channels_are_halved_as_each_whole_channel_is(count):
    both, halver = np.random.default_rng(0).standard_normal((count, 2), np.float32), Halver()
    parts = [halver.resample_chunk(block) for block in np.array_split(both, 3)]
    whole = np.concatenate([*parts, halver.resample_chunk(both[:0], last=True)])
    assert whole.shape == ((count + 1) // 2, 2)
    np.testing.assert_array_equal(whole[:, 1:], Halver().resample_chunk(both[:, 1:], last=True))
