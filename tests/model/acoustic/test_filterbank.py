"""The front end takes out the level, and does so locally."""

import librosa
import numpy as np
import pytest
from support import PIN

from warpword.model.acoustic.architecture import HOP_SAMPLES, Architecture
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.audio.load import load_audio
from warpword.training.data.augment import trim

SPEECH = trim(load_audio(PIN), 30)
PAUSE = np.zeros(25 * HOP_SAMPLES, np.float32)


def last_bands(*parts):
    """The frames of the last part, heard after the others."""
    bands = Filterbank(Architecture())(np.concatenate(parts))
    return bands[sum(map(len, parts[:-1])) // HOP_SAMPLES :]


def test_the_bands_are_the_mel_spectrum_that_stored_weights_were_trained_on():
    window = np.hanning(200)
    frames = np.lib.stride_tricks.sliding_window_view(SPEECH.astype(float), 200)[::80]
    frames = frames - (frames @ window / window.sum())[:, None]
    mel = librosa.filters.mel(
        sr=8000, n_fft=256, n_mels=40, fmin=80, fmax=3800, htk=True, norm=None
    )
    energies = abs(np.fft.rfft(frames * window, 256) * np.fft.rfft([1, -0.9], 256)) ** 2 @ mel.T
    levels = [energies[max(0, at - 16) : at + 15].mean(1).max() for at in range(len(energies))]
    expected = np.log(energies / np.c_[levels].clip(1e-8) + 1e-6) / 3 + 2
    np.testing.assert_allclose(last_bands(SPEECH), expected, atol=1e-4)


def test_a_dc_offset_changes_nothing():
    np.testing.assert_allclose(last_bands(SPEECH + 0.2), last_bands(SPEECH), atol=2e-3)


@pytest.mark.parametrize(("samples", "hops"), [(0, 0), (199, 0), (200, 1), (279, 1), (280, 2)])
def test_only_whole_windows_count(samples, hops):
    assert last_bands(SPEECH[:samples]).shape == (hops, 40)


def test_a_loud_knock_a_quarter_of_a_second_earlier_changes_nothing():
    knock = 63 * np.abs(SPEECH).max() * np.random.default_rng(0).uniform(-1, 1, 400)
    heard = last_bands(knock.astype(np.float32), PAUSE, SPEECH)
    np.testing.assert_allclose(heard, last_bands(SPEECH), atol=2e-3)


def test_faint_speech_after_loud_speech_looks_the_same():
    faint = last_bands(SPEECH, PAUSE, SPEECH * np.float32(10 ** (-35 / 20)))
    np.testing.assert_allclose(faint, last_bands(SPEECH), atol=2e-3)
