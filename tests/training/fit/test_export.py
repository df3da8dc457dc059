"""Serving computes what training did, in blocks or whole, but for the rounding to 8 bits."""

import numpy as np
import pytest
from support import FIXTURES, PIN

from warpword.model.acoustic import encoder
from warpword.model.acoustic.encoder import Encoder
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.audio.load import load_audio
from warpword.training.data.augment import Channel
from warpword.training.data.batches import Example, Examples
from warpword.training.data.dataset import AudioStore
from warpword.training.fit import export
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network

FLOAT_TOLERANCE = 2e-3  # distances run from 0 to 32


@pytest.fixture(scope="module")
def network(recognizer):
    network = Network(recognizer.model.architecture, Lexicon(recognizer.model.inventory)).eval()
    network.start_from(recognizer.model)
    return network


@pytest.fixture(scope="module")
def unrounded(network):
    """The bundled network, exported with its matrices left as floats."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "_quantised", lambda proto: proto)
        return Encoder(network.to_model())


def test_training_and_serving_compute_the_same_distances(network, unrounded):
    """Even when training packs the clip between others."""
    clips = [load_audio(PIN)[cut] for cut in (slice(4000, 4777), slice(None), slice(5000, 9001))]
    filterbank = Filterbank(network.architecture)
    bands = [filterbank(clip) for clip in clips]
    examples = [Example(frames, (), np.zeros(len(frames[::2]))) for frames in bands]
    (batch,) = Examples([], AudioStore(), Channel(), network.architecture).batches(examples, 999)
    distances = network(batch.bands, batch.mask)[0].detach().numpy()
    served = np.concatenate([unrounded(clip, "distances") for clip in clips])
    np.testing.assert_allclose(distances, served, atol=FLOAT_TOLERANCE)
    np.testing.assert_allclose(bands[1][::2], unrounded(clips[1], "bands"), atol=2e-3)


def test_blocks_of_a_long_clip_equal_the_whole(unrounded, monkeypatch):
    samples = load_audio(FIXTURES / "card.opus")
    samples = samples * np.geomspace(1, 0.01, len(samples), dtype=np.float32)
    whole, bands = (unrounded(samples, name) for name in ("distances", "bands"))
    monkeypatch.setattr(encoder, "BLOCK_FRAMES", 37)
    np.testing.assert_allclose(unrounded(samples, "bands"), bands, atol=1e-4)
    np.testing.assert_allclose(unrounded(samples, "distances"), whole, atol=FLOAT_TOLERANCE)


def test_rounding_to_8_bits_moves_distances_little(recognizer, unrounded):
    samples = load_audio(FIXTURES / "card.opus")
    errors = np.abs(
        Encoder(recognizer.model)(samples, "distances") - unrounded(samples, "distances")
    )
    assert 0 < errors.mean() < 0.05 and np.quantile(errors, 0.999) < 0.25
