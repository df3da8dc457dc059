from dataclasses import replace

import numpy as np
import pytest
from support import FIXTURES, PIN, SEVEN

from warpword import Recognizer
from warpword.model.audio.load import load_audio
from warpword.model.enrolment.enrol import Example, enroll, without_word
from warpword.model.errors import WarpwordError
from warpword.training.data.manifests import read_clips


def take(word, number=6):
    return load_audio(FIXTURES / "words" / word / f"{number}.opus")


def test_typed_words_are_heard_without_examples(recognizer):
    model, warnings = enroll(recognizer, typed=["yes", "Stop", "smart_mirror"])
    mine, words = Recognizer(model), ("yes", "stop", "smart_mirror")
    heard = {
        (word, mine.recognize(take(word, number), 8000, grammar="word").text)
        for word in words
        for number in range(7)
    }
    # Some of these voices are refused, but none is taken for another word.
    matches = {pair for pair in heard if pair[1]}
    assert matches == {("yes", "yes"), ("stop", "Stop"), ("smart_mirror", "smart_mirror")}
    assert warnings == []
    assert mine.recognize(PIN).digits == "4072"
    assert mine.recognize(FIXTURES / "sentence.opus", grammar="word").status == "no_match"


@pytest.mark.parametrize("examples", [0, 5])
def test_real_words_that_training_never_heard(recognizer, corpus, examples):
    words = "dog", "house", "wow"
    clips = read_clips(corpus / "train.csv")
    takes = [[clip for clip in clips if clip.text == word] for word in words]
    taught = [Example(c.text, load_audio(c.path), "") for own in takes for c in own[:examples]]
    mine = Recognizer(enroll(recognizer, taught, typed=() if examples else words)[0])
    tests = [clip for own in takes for clip in own[5:]]
    right = [mine.recognize(clip.path, grammar="word").text == clip.text for clip in tests]
    others = [c for c in read_clips(corpus / "dev.csv") if c.text in ("bed", "cat", "left", "up")]
    taken = [mine.recognize(clip.path, grammar="word").text in words for clip in others]
    assert np.mean(right) > 0.5 and np.mean(taken) < 0.05


def test_a_phrase_may_hold_a_pause(recognizer):
    mine = Recognizer(enroll(recognizer, typed=["smart mirror 7"])[0])
    audio = np.concatenate([take("smart_mirror", 0), np.zeros(4000, np.float32), load_audio(SEVEN)])
    assert mine.recognize(audio, 8000, grammar="word").text == "smart mirror 7"


def test_a_word_gets_both_kinds_of_template_once_and_loses_both(recognizer):
    example = Example("stop", take("stop", 0), "")
    model, _ = enroll(recognizer, [example], typed=["stop", "stop", "seven"])
    lengths, before = model.inventory.lengths, recognizer.model.inventory
    assert len(lengths[model.inventory.entries("stop")[0]]) == 2
    assert without_word(model, "stop").inventory == before


def test_homophones_are_warned_of(recognizer):
    assert enroll(recognizer, typed=["won"])[1] == [
        '"one" and "won" sound alike, and may be confused'
    ]


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        ("main zzyq", "add", '"zzyq" is not in the dictionary'),
        ("?", "add", "not in the dictionary"),
        ("7" * 11, "add", "at most 50 phones"),
        ("seven", "adapt", "needs recordings"),
    ],
)
def test_what_cannot_be_spelled(recognizer, text, mode, cause):
    with pytest.raises(WarpwordError, match=cause):
        enroll(recognizer, mode=mode, typed=[text])


def test_a_model_without_english_phones_says_so(recognizer):
    inventory = replace(recognizer.model.inventory, language="")
    with pytest.raises(WarpwordError, match="no English phones"):
        enroll(Recognizer(replace(recognizer.model, inventory=inventory)), typed=["stop"])
