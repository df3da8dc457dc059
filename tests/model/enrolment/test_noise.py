import numpy as np
import pytest
from support import FIXTURES

from warpword import Recognizer
from warpword.model.audio.load import load_audio
from warpword.model.enrolment.enrol import Example, enroll
from warpword.training.data import sounds


def matched_noises(model):
    mine, rng, count = Recognizer(model), np.random.default_rng(1), 40_000
    noises = [np.zeros(count), rng.standard_normal(count)]
    noises += [make(rng, count) for make in (sounds.coloured_noise, sounds.hum) for _ in range(4)]
    scaled = (0.3 * noise / max(abs(noise).max(), 1e-9) for noise in noises)
    return [r.text for x in scaled if (r := mine.recognize(x, 8000, grammar="words")).text]


@pytest.mark.parametrize("level", [0, 0.001])
def test_a_word_with_a_pause_in_it_does_not_match_noise(recognizer, level):
    def example(take):
        stop = load_audio(FIXTURES / "words" / "stop" / f"{take}.opus")
        stop = stop[slice(*np.flatnonzero(abs(stop) > 0.02)[[0, -1]])]
        gap = level * np.random.default_rng(take).standard_normal(3200, np.float32)
        return Example("stop stop", np.concatenate([stop, gap, stop]), "")

    model, _ = enroll(recognizer, map(example, range(3)))
    assert matched_noises(model) == []
    # A cut to digital silence is refused as a drop-out, however well the word fits.
    heard = Recognizer(model).recognize(example(6).samples, 8000, grammar="word", min_confidence=0)
    assert heard.text == "stop stop" and heard.confidence >= model.calibration.min_confidence


def test_a_typed_phrase_does_not_match_noise(recognizer):
    assert matched_noises(enroll(recognizer, typed=["if if", "shh", "stop it"])[0]) == []


def test_real_examples_that_hold_silence(recognizer, corpus):
    names = "1b4c9b89_3", "837a0f64_1", "893705bb_11", "1acc97de_4", "4c6167ca_1"
    paths = (corpus / "audio/commands/stop" / f"{name}.flac" for name in names)
    model, _ = enroll(recognizer, (Example("stop", load_audio(path), "") for path in paths))
    assert matched_noises(model) == []
