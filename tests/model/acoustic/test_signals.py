import numpy as np
import pytest
from support import PIN

from warpword.model.acoustic.architecture import hop_count
from warpword.model.acoustic.signals import TREBLE_HZ, Signal, narrowed, widened
from warpword.model.audio.load import RATE_HZ, WIDE_HZ, decoded, load_audio, load_wide


def tone(hertz, count=WIDE_HZ):
    return np.sin(2 * np.pi * hertz * np.arange(count) / WIDE_HZ).astype(np.float32)


@pytest.mark.parametrize("band", range(len(TREBLE_HZ)))
def test_a_high_tone_is_in_its_band_of_treble_and_not_in_the_samples(band):
    signal = Signal.of(tone(TREBLE_HZ[band]), WIDE_HZ)
    assert (signal.treble.argmax(0) == band).all()
    assert abs(signal.samples[200:-200]).max() < 1e-3


def test_treble_keeps_time_with_the_samples():
    wide = np.pad((tone(1000, 1600) + tone(6000, 1600)) * np.hanning(1600).astype("f"), 8000)
    signal = Signal.of(wide, WIDE_HZ)
    windows = np.lib.stride_tricks.sliding_window_view(signal.samples, 200)[::80]
    loudest = ((windows * np.hanning(200)) ** 2).sum(1).argmax()
    assert signal.treble.sum(0).argmax() == loudest
    assert signal[1600:6000].treble.sum(0).argmax() == loudest - 20


@pytest.mark.parametrize("count", [0, 1, 398, 399, 400, 401, 559, 560, 561])
def test_the_shortest_clips_have_treble_for_each_hop(count):
    signal = Signal.of(tone(6000, count), WIDE_HZ)
    assert len(signal) == (count + 1) // 2
    assert not count or signal.treble.shape[1] == hop_count(len(signal))


def test_a_call_that_was_saved_at_a_higher_rate_has_next_to_no_treble():
    true = Signal.of(load_wide(PIN), WIDE_HZ)
    saved = Signal.of(widened(load_audio(PIN)), WIDE_HZ)
    assert saved.treble.sum() < 1e-4 * true.treble.sum()


@pytest.mark.parametrize(
    ("rate", "heard"), [(6000, 8000), (8000, 8000), (11025, 16000), (48000, 16000)]
)
def test_only_audio_with_treble_is_decoded_wide(rate, heard):
    samples, found = decoded(np.zeros(rate, np.float32), rate, (RATE_HZ, WIDE_HZ))
    assert len(samples) == found == heard


@pytest.mark.parametrize(("hertz", "gain"), [(100, 1), (3400, 1), (4200, 0), (7900, 0)])
def test_narrowing_keeps_a_call_in_time_and_folds_nothing_into_it(hertz, gain):
    wide = tone(hertz)
    np.testing.assert_allclose(narrowed(wide)[50:-50], gain * wide[100:-100:2], atol=2e-3)
