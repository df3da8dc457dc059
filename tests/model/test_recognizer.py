import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from forms import tight
from support import FIXTURES, PIN, RATE, ROOT, SEVEN, fixture, silence

from warpword import Grammar, Recognizer, WarpwordError
from warpword.model.audio.load import load_audio
from warpword.model.decoding import confidence
from warpword.model.decoding.calibration import Calibration
from warpword.model.decoding.confidence import Candidate
from warpword.model.decoding.search import Hypothesis
from warpword.training.data import sounds

CARD = "4539148803436467"


def test_the_result_shape(recognizer):
    result = recognizer.recognize(PIN).to_dict()
    assert list(result) == [
        "status",
        "digits",
        "text",
        "value",
        "confidence",
        "duration",
        "words",
        "alternatives",
        "reason",
        "heard",
    ]
    assert (result["status"], result["digits"], result["text"]) == (
        "match",
        "4072",
        "four oh seven two",
    )
    times = [time for word in result["words"] for time in (word["start"], word["end"])]
    assert times == sorted(times) and times[-1] <= result["duration"]
    assert all(word["confidence"] >= result["confidence"] for word in result["words"])
    readings = ["4072", *(other["digits"] for other in result["alternatives"])]
    assert len(set(readings)) == len(readings)


def test_word_times_follow_the_speech(recognizer):
    word = tight(load_audio(SEVEN))
    (found,) = recognizer.recognize(
        np.concatenate([silence(1, 8000), word, silence(1, 8000)]), 8000
    ).words
    assert (found.start, found.end) == pytest.approx((1, 1 + len(word) / 8000), abs=0.15)


def test_one_word_grammars_give_every_energy(recognizer):
    energies = recognizer.recognize(SEVEN, grammar="digit").energies
    assert len(energies) == 11 and min(energies, key=energies.get) == "seven"


@pytest.mark.parametrize(("name", "digits"), [("leading-zeros", "007"), ("card", CARD)])
def test_strings(recognizer, name, digits):
    assert recognizer.recognize(fixture(name), RATE).digits == digits


@pytest.mark.xfail(strict=True, reason='the weak first "t" is heard as "oh", and refused')
def test_four_repeats_with_no_gap(recognizer):
    assert recognizer.recognize(fixture("repeats"), RATE).digits == "2222"


def test_repeats_with_no_gap_are_counted_and_not_misread(recognizer):
    assert recognizer.recognize(fixture("repeats"), RATE).digits in ("2222", "")
    forced = recognizer.recognize(fixture("repeats"), RATE, min_confidence=0).digits
    assert len(forced) == 4 and forced.endswith("222")


def test_a_pause_of_two_seconds(recognizer, pin):
    assert recognizer.recognize(np.concatenate([pin, silence(2), pin]), RATE).digits == "40724072"


@pytest.mark.parametrize(
    ("name", "constraints", "digits"),
    [
        ("card", {"luhn": True, "length": 16}, CARD),
        ("leading-zeros", {"pattern": r"0+\d"}, "007"),
        ("leading-zeros", {"values": ["007", "070"]}, "007"),
        ("five-digits", {"min_length": 4, "max_length": 6}, "31415"),
    ],
)
def test_a_grammar_passes_what_fits(recognizer, name, constraints, digits):
    assert recognizer.recognize(fixture(name), RATE, **constraints).digits == digits


@pytest.mark.parametrize(
    "constraints",
    [{"length": 4}, {"length": 6}, {"luhn": True}, {"values": ["31416"]}, {"grammar": "digit"}],
)
def test_a_grammar_does_not_manufacture_a_match(recognizer, constraints):
    refused = recognizer.recognize(fixture("five-digits"), RATE, **constraints)
    assert (refused.status, refused.digits, refused.text, refused.words) == ("no_match", "", "", [])
    forced = recognizer.recognize(fixture("five-digits"), RATE, min_confidence=0, **constraints)
    assert forced.status == "match" and forced.digits == refused.alternatives[0].digits != "31415"


@pytest.mark.parametrize(
    "path",
    [ROOT / "examples" / "twenty-three.wav"]
    + [FIXTURES / f"{name}.opus" for name in ("double", "fifteen", "correction", "sentence")],
    ids=lambda path: path.stem,
)
def test_strict_refuses_all_but_digit_words(recognizer, path):
    assert recognizer.recognize(path, strict=True).status == "no_match"


def test_spotting_finds_digits_in_a_sentence(recognizer):
    for options in ({"length": 3}, {"min_confidence": 0}):
        assert recognizer.recognize(fixture("sentence"), RATE, spot=True, **options).digits == "639"
    assert recognizer.recognize(FIXTURES / "words/stop/0.opus", spot=True).status == "no_match"


def test_noise_tones_and_music_are_no_speech(recognizer):
    rng = np.random.default_rng(1)
    clips = [sounds.non_speech(rng, 16_000) for _ in range(30)]
    assert {recognizer.recognize(c / np.abs(c).max(), 8000).status for c in clips} == {"no_speech"}


@pytest.mark.parametrize("count", [0, 1, 80, 500, RATE])
def test_silence_of_any_length_is_no_speech(recognizer, count):
    assert recognizer.recognize(np.zeros(count), RATE).status == "no_speech"


def test_with_no_path_even_rejection_off_is_no_match(recognizer):
    result = recognizer.recognize(np.zeros(500), RATE, grammar="digit", min_confidence=0)
    assert result.status == "no_match"
    assert set(json.loads(result.model_dump_json())["energies"].values()) == {None}


def test_pair_costs_choose_among_allowed_readings_and_take_nothing_from_rivals():
    tie = Hypothesis(10, (), [])
    candidates = [Candidate(tie, "allowed", {}, tuple(digits)) for digits in ("12", "13")]
    candidates.append(Candidate(tie, "other_speech", {}))
    shares = confidence.posteriors(candidates, Calibration(), Grammar(pairs={"12": np.log(3)}))
    assert shares == pytest.approx([1 / 6, 1 / 2, 1 / 3])


def test_alignment(recognizer):
    read = recognizer.recognize(PIN).words
    for text in ("4072", "Four, oh seven two."):
        aligned = recognizer.align(PIN, text)
        assert [(w.word, w.start, w.end) for w in aligned] == [
            (w.word, w.start, w.end) for w in read
        ]
    assert recognizer.align(PIN, "4 0 9 2")[2].confidence < 0.1
    with pytest.raises(WarpwordError, match="word 2"):
        recognizer.align(PIN, "four scrgh")
    with pytest.raises(WarpwordError, match="too short"):
        recognizer.align(PIN, "1" * 40)


def test_threads_share_a_recognizer(recognizer):
    paths = [PIN, SEVEN] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognizer.recognize, paths)) == list(map(recognizer.recognize, paths))


def test_the_torch_path_gives_the_same_result(recognizer):
    on_torch = Recognizer.load(dtw="torch")
    for options in ({}, {"grammar": "digit"}, {"length": 3, "min_confidence": 0}):
        assert on_torch.recognize(PIN, **options) == recognizer.recognize(PIN, **options)


@pytest.mark.parametrize(("absent", "dtw"), [("numba", "torch"), ("torch", "numba")])
def test_each_path_works_without_the_others_library(recognizer, absent, dtw):
    script = f"import sys; sys.modules['{absent}'] = None; import warpword.cli as c; c.main()"
    command = [sys.executable, "-c", script, "recognize", PIN, "--json", "--dtw", dtw]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(output) == recognizer.recognize(PIN).to_dict()


def test_a_long_refusal_still_names_an_allowed_answer(recognizer):
    listed = ["1" * 16, "2" * 16]
    refused = recognizer.recognize(fixture("card"), RATE, values=listed)
    assert (refused.reason, refused.heard.digits) == ("not_allowed", CARD)
    assert refused.alternatives[0].value in listed and refused.confidence == 0
