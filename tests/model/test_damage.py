"""Damaged calls, through the bundled model. The answer is right or refused, and never wrong."""

import csv

import numpy as np
import pytest
import soxr
from support import FIXTURES, PIN, SEVEN

from warpword.model.audio.keypad import tone
from warpword.model.audio.load import RATE_HZ, load_audio

FIVE_DIGITS = FIXTURES / "five-digits.opus"
SAID = {PIN: "4072", FIVE_DIGITS: "31415"}


def gain(db):
    return 10 ** (db / 20)


def zeros(seconds):
    return np.zeros(round(seconds * RATE_HZ), np.float32)


@pytest.fixture(scope="module", params=SAID, ids=SAID.values())
def call(request, recognizer):
    """The samples, their digits, and each word's span."""
    samples, digits = load_audio(request.param), SAID[request.param]
    words = recognizer.align(samples, digits, RATE_HZ)
    return samples, digits, [slice(int(w.start * RATE_HZ), int(w.end * RATE_HZ)) for w in words]


@pytest.fixture
def answer(recognizer):
    def digits_or_reason(samples, **options):
        scaled = (samples / np.abs(samples).max()).astype(np.float32)
        result = recognizer.recognize(scaled, RATE_HZ, **options)
        return result.digits or result.reason

    return digits_or_reason


def is_right_or_refused(heard, digits):
    return heard == digits or not (heard or "").isdecimal()


def test_a_knock_is_ignored(call, answer):
    samples, digits, _ = call
    knock = np.random.default_rng(0).normal(size=1200) * np.exp(-np.linspace(0, 5, 1200))
    knock *= gain(33) * np.abs(samples).max() / np.abs(knock).max()
    assert answer(np.concatenate([zeros(0.2), knock, zeros(0.25), samples])) == digits


@pytest.mark.parametrize("seconds", [0.15, 0.35, 0.55])
def test_the_callers_echo_is_ignored(call, answer, seconds):
    samples, digits, _ = call
    delay = len(zeros(seconds))
    assert answer(np.pad(samples, (0, delay)) + gain(-20) * np.pad(samples, (delay, 0))) == digits


def test_a_faint_prompt_is_ignored_only_if_the_length_says_so(call, answer):
    samples, digits, _ = call
    prompt = load_audio(SEVEN)
    prompt *= gain(-25) * np.abs(samples).max() / np.abs(prompt).max()
    both = np.concatenate([prompt, zeros(0.2), samples])
    assert answer(both) == "damaged_audio"
    assert answer(both, length=len(digits)) == digits
    assert answer(both, length=len(digits) + 1) == "damaged_audio"


@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_faint_digit_is_not_dropped(call, answer, place):
    samples, digits, spans = call
    damaged = samples.copy()
    damaged[spans[place]] *= gain(-32)
    assert is_right_or_refused(answer(damaged), digits)


@pytest.mark.parametrize("place", [0, 2, 3])
def test_lost_packets_give_no_wrong_number(call, answer, place):
    samples, digits, spans = call
    damaged, middle = samples.copy(), (spans[place].start + spans[place].stop) // 2
    damaged[max(0, middle - 800) : middle + 800] = 0
    assert is_right_or_refused(answer(damaged), digits)


def test_a_start_in_mid_vowel_is_refused(call, answer):
    samples, _, spans = call
    loudest = spans[0].start + np.abs(samples[spans[0]]).argmax()
    assert answer(samples[loudest:]) == "damaged_audio"


def test_a_key_tone_over_a_digit_is_refused(call, answer):
    samples, _, spans = call
    damaged = samples.copy()
    damaged[spans[1]] = 2.5 * np.abs(samples).max() * tone("5", len(samples[spans[1]]))
    assert answer(damaged) == "damaged_audio"


@pytest.mark.parametrize("speed", [0.5, 2])
def test_a_wrong_rate_gives_no_wrong_number(call, answer, speed):
    samples, digits, _ = call
    assert is_right_or_refused(answer(soxr.resample(samples, speed * RATE_HZ, RATE_HZ)), digits)


def test_tight_cuts_and_digital_silence_are_no_damage(answer):
    seven = load_audio(SEVEN)
    (loud,) = np.nonzero(np.abs(seven) > gain(-30) * np.abs(seven).max())
    tight = seven[loud[0] : loud[-1]]
    assert answer(tight) == "7"
    assert answer(np.concatenate([tight, zeros(0.15), tight, zeros(0.3), tight])) == "777"


@pytest.mark.parametrize(
    "kind", ["knock", "echo", "prompt", "faint", "dropout", "keypad", "half", "cut", "onset"]
)
def test_real_damaged_calls(corpus, recognizer, kind):
    cases = corpus.with_name("cases")
    if not cases.is_dir():
        pytest.skip("the corpus has no folder of cases beside it")
    with (cases / "cases.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["path"].startswith(f"{kind}-")]
    assert rows
    for row in rows:
        heard = recognizer.recognize(cases / row["path"]).digits or "refuse"
        assert heard in row["expected"].split("|"), row["path"]
