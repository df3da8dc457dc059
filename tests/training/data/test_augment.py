from pathlib import Path

import numpy as np
import pytest
from support import PIN

from warpword.model.audio.load import load_audio
from warpword.training.data import augment
from warpword.training.data.dataset import Urn
from warpword.training.data.manifests import Clip
from warpword.training.data.speech import loudness_db


@pytest.mark.parametrize("bits_a_second", augment.OPUS_BITS_A_SECOND)
def test_opus_changes_the_waveform_but_not_its_level_or_timing(bits_a_second):
    samples = load_audio(PIN)
    heard = augment.through_opus(samples, bits_a_second)
    assert heard.shape == samples.shape and not np.allclose(heard, samples, atol=0.01)
    assert heard.std() == pytest.approx(samples.std(), rel=0.3)
    before, after = (10 ** (loudness_db(one) / 20) for one in (samples, heard))
    assert np.correlate(after, before[5:-5]).argmax() == 5


def test_clips_are_drawn_by_their_weights():
    urn = Urn([Clip(Path(), "rare"), Clip(Path(), "common", weight=3)])
    rng = np.random.default_rng(0)
    assert np.mean([urn(rng).text == "common" for _ in range(2000)]) == pytest.approx(
        0.75, abs=0.03
    )
