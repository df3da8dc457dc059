import os
from pathlib import Path

import pytest
import soundfile
import whistles
from fastapi.testclient import TestClient
from support import PIN

from warpword import Recognizer
from warpword.service.app import create_app
from warpword.service.settings import Settings
from warpword.training.data.manifests import read_clips
from warpword.training.fit import pipeline

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side, and so do commands they start


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer.load()


@pytest.fixture(scope="session")
def pin():
    """The samples of "four oh seven two", at 16 kHz."""
    return soundfile.read(PIN, dtype="float32")[0]


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("WARPWORD_CORPUS")
    if not folder:
        pytest.skip("WARPWORD_CORPUS is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with TestClient(create_app(Settings(data_dir=tmp_path_factory.mktemp("data")))) as client:
        yield client


@pytest.fixture
def client_with(tmp_path):
    """Make a client of a service with these settings."""
    return lambda **settings: TestClient(create_app(Settings(data_dir=tmp_path, **settings)))


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    return whistles.write_manifest(tmp_path_factory.mktemp("whistles"))


@pytest.fixture(scope="session")
def trained(manifest):
    """The file of a small model of the whistled words."""
    pipeline.train(read_clips(manifest), out := manifest.with_name("model"), whistles.SMALL)
    return out
