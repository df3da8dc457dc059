from pathlib import Path

import numpy as np
import pytest

from warpword import Recognizer
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.enrolment.enrol import Example, enroll
from warpword.model.options import Options
from warpword.training.fit.balance import best_bonus, favoured
from warpword.training.fit.trials import Question

WORDS = Path(__file__).parents[2] / "fixtures" / "words"
ASKED = Options(grammar="word")


def takes(word):
    return [load_audio(path) for path in sorted((WORDS / word).iterdir())]


@pytest.fixture(scope="module")
def enrolled(recognizer):
    examples = [Example(word, take, "") for word in ("yes", "stop") for take in takes(word)[:3]]
    return enroll(recognizer, examples, "replace")[0]


@pytest.fixture(scope="module")
def answers():
    return [Question(take, ASKED, word) for word in ("yes", "stop") for take in takes(word)[3:]]


def matches(model, questions):
    mine = Recognizer(model)
    return sum(mine.recognize_samples([q.samples], ASKED).status == "match" for q in questions)


def test_timid_words_gain_a_bonus_only_where_mistakes_can_be_staged(enrolled, answers):
    timid, others = favoured(enrolled, -2), [Question(x, ASKED, "") for x in takes("smart_mirror")]
    assert matches(timid, answers) <= len(answers) / 2
    bonus = best_bonus(timid, answers + others, lambda: others)
    assert matches(favoured(timid, bonus), answers) > matches(timid, answers)
    assert not matches(favoured(timid, bonus), others)
    assert best_bonus(timid, answers + others, None) == 0


def test_no_bonus_may_let_staged_mistakes_through(enrolled, answers):
    mistakes = [question._replace(value="") for question in answers]
    assert best_bonus(favoured(enrolled, -1), answers, lambda: mistakes) == 0


def test_words_that_take_other_speech_gain_a_cost(enrolled, answers):
    mistakes = [question._replace(value="") for question in answers]
    assert best_bonus(favoured(enrolled, -0.5), mistakes, None) < 0


def test_a_bonus_spares_trained_templates_and_matches_no_noise(enrolled):
    eager, inventory = favoured(enrolled, 0.8), enrolled.inventory
    new = [
        unit for word in ("yes", "stop") for unit in inventory.units[inventory.words.index(word)]
    ]
    assert np.flatnonzero((eager.springs != enrolled.springs).any(1)).tolist() == sorted(new)
    hiss = np.random.default_rng(0).normal(0, 0.05, 20 * RATE_HZ).astype(np.float32)
    assert not matches(eager, [Question(hiss, ASKED, ""), Question(0 * hiss, ASKED, "")])
