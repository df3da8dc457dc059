"""`fixtures/format-1` holds a vocabulary that commit 0564b7b trained and enrolled, and what that
commit heard with it."""

import io
import json
import zipfile

import numpy as np
import pytest
import whistles
from support import FIXTURES

from warpword import Recognizer
from warpword.model.store.migrations import FORMAT_VERSION
from warpword.model.store.modelfile import load_model, save_model

OLD = FIXTURES / "format-1" / "whistles.warpword"
HEARD = list(map(json.loads, OLD.with_name("heard.jsonl").read_text().splitlines()))


def assert_holds(new, old):
    """Later results have more fields, and other processors round differently."""
    if isinstance(old, dict):
        for name in old:
            assert_holds(new[name], old[name])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old, rel=2e-3, abs=2e-3) if isinstance(old, float) else old)


@pytest.mark.parametrize("case", HEARD, ids=lambda case: "-".join(case["words"]))
def test_format_1_hears_what_it_heard_before_and_after_saving(case, tmp_path):
    save_model(load_model(OLD), tmp_path / "new")
    audio = whistles.whistle(np.random.default_rng(case["seed"]), case["words"])
    for path in (OLD, tmp_path / "new"):
        assert_holds(
            Recognizer.load(path).recognize(audio, **case["options"]).to_dict(), case["result"]
        )


def test_format_1_opens_whole(tmp_path):
    save_model(load_model(OLD), tmp_path / "new")
    with zipfile.ZipFile(OLD) as old, zipfile.ZipFile(tmp_path / "new") as new:
        assert sorted(old.namelist()) == sorted(new.namelist())
        assert old.read("network.onnx") == new.read("network.onnx")
        for name in (name for name in old.namelist() if name.endswith(".npy")):
            np.testing.assert_array_equal(*(np.load(io.BytesIO(z.read(name))) for z in (old, new)))
        before, after = (json.loads(archive.read("model.json")) for archive in (old, new))
    assert (before["format_version"], after["format_version"]) == (1, FORMAT_VERSION)
    assert after["inventory"]["outputs"] == before["inventory"].pop("digits")
    costs, temperature = after["calibration"]["costs"], before["calibration"]["temperature"]
    for trait, name in (("other_speech", "filler_cost"), ("mixed", "mixed_cost")):
        assert costs[trait] * temperature == pytest.approx(before["calibration"].pop(name))
    assert after["sample_rate"] == 8000
    for section in ("architecture", "inventory", "calibration"):
        assert before[section].items() <= after[section].items()
