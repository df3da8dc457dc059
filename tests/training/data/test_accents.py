import numpy as np

from warpword.training.data.accents import accented

SILENCE = -2.6


def vowel():
    """One formant at band 20, between two stretches of digital silence."""
    bands = np.full((120, 40), SILENCE, np.float32)
    bands[20:100] = 2 * np.exp(-(((np.arange(40) - 20) / 4) ** 2))
    return bands


def test_a_formant_wanders_within_a_clip_but_stays_the_same_sound():
    rng = np.random.default_rng(0)
    peaks = np.array([accented(rng, vowel())[20:100].argmax(1) for _ in range(50)])
    assert np.ptp(peaks, axis=1).mean() > 1
    assert np.abs(peaks - 20).max() <= 4 and abs(peaks.mean() - 20) < 0.3


def test_digital_silence_and_the_shape_are_kept():
    changed = accented(np.random.default_rng(0), vowel())
    assert (changed.shape, changed.dtype) == ((120, 40), np.float32)
    assert np.allclose(changed[:20], SILENCE, atol=1e-4)
