"""Spoken answers to each kind of question, and what a refusal tells the application."""

import json

import numpy as np
import pytest
from forms import tight
from support import FIXTURES, PIN, RATE, ROOT, SEVEN, fixture, silence

from warpword import Recognizer, Stream, WarpwordError
from warpword.cli import main
from warpword.model.decoding.explanation import explain
from warpword.model.options import Layout, Options

TWENTY_THREE = ROOT / "examples" / "twenty-three.wav"
ANSWERS = [
    ("double", {}, "551", "double five one"),
    ("pairs", {"length": 4}, "8942", "eighty nine forty two"),
    ("hundreds", {"pattern": r"3\d\d"}, "316", "three hundred and sixteen"),
    ("hesitant", {}, "582", "five eight two"),
    ("sentence", {}, "639", "six three nine"),
    ("in-a-sentence", {"spot": True, "length": 3}, "762", "seven sixty two"),
    ("expiry", {"grammar": "expiry"}, "2028-03", "march twenty twenty eight"),
    ("no", {"grammar": "boolean"}, "no", "no"),
    ("words/yes/0", {"grammar": "boolean"}, "yes", "yes"),
    ("savings", {"choices": "Checking,Savings,credit card"}, "Savings", "savings"),
    ("words/smart_mirror/0", {"choices": "stop,smart mirror"}, "smart mirror", "smart mirror"),
]


@pytest.mark.parametrize(("name", "options", "value", "text"), ANSWERS, ids=[a[0] for a in ANSWERS])
def test_answers(recognizer, name, options, value, text):
    result = recognizer.recognize(FIXTURES / f"{name}.opus", **options)
    assert (result.value, result.text, result.reason, result.heard) == (value, text, None, None)
    assert result.digits == (value if value.isdecimal() else "")


def test_a_date(recognizer):
    result = recognizer.recognize(fixture("date"), RATE, grammar="date")
    assert (result.value, result.digits) == ("1967-09-27", "")


def test_a_card(recognizer):
    assert recognizer.recognize(fixture("card"), RATE, grammar="card").value == "4539148803436467"


def test_every_interface_takes_typed_choices(recognizer, client, capsys):
    path, choices = FIXTURES / "savings.opus", "checking,savings"
    wanted = recognizer.recognize(path, choices=choices.split(",")).to_dict()
    assert (
        client.post(f"/v1/recognize?choices={choices}", content=path.read_bytes()).json() == wanted
    )
    main(["recognize", str(path), "--choices", choices, "--json"])
    assert json.loads(capsys.readouterr().out) == wanted
    stream = Stream(recognizer, RATE, choices=choices)
    stream.feed(fixture("savings"))
    assert stream.finish().result.value == wanted["value"] == "savings"
    (span,) = explain(
        recognizer, recognizer.samples(path, Layout()), Options.of(choices=choices)
    ).spans
    assert [warp.word for warp in span.warps] == list(span.energies) == ["savings", "checking"]


def test_evaluate_scores_by_value(tmp_path, capsys):
    rows = [f"{FIXTURES}/expiry.opus,-,2028-03", f"{FIXTURES}/expiry.opus,oh three twenty eight,"]
    (tmp_path / "m.csv").write_text(
        "\n".join(["path,text,value", *rows, f"{PIN},may twenty nine,"])
    )
    main(["evaluate", str(tmp_path / "m.csv"), "--grammar", "expiry", "--json"])
    errors = json.loads(capsys.readouterr().out)["string_errors"]
    assert (errors["count"], errors["total"]) == (1, 3)


def test_a_length_alone_never_splits_twenty_three(recognizer):
    assert recognizer.recognize(TWENTY_THREE).digits == "23"
    refused = recognizer.recognize(TWENTY_THREE, length=3)
    assert (refused.reason, refused.heard.digits) == ("too_short", "23")


def test_a_pause_makes_twenty_three_ambiguous(recognizer):
    samples = recognizer.samples(TWENTY_THREE, Layout())
    twenty, three = recognizer.align(TWENTY_THREE, "23")
    at = int((twenty.end + three.start) / 2 * 8000)
    audio = np.concatenate([samples[:at], silence(1, 8000), samples[at:]])
    result = recognizer.recognize(audio, 8000)
    assert result.reason == "ambiguous"
    assert {other.value for other in result.alternatives[:2]} == {"23", "203"}
    assert [recognizer.recognize(audio, 8000, length=n).digits for n in (2, 3)] == ["23", "203"]


def test_spotting_reads_the_whole_number_or_refuses(recognizer):
    for strict, allowed in ((False, ("762", "")), (True, ("",))):
        assert (
            recognizer.recognize(fixture("in-a-sentence"), RATE, spot=True, strict=strict).digits
            in allowed
        )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"length": 5}, "too_short"),
        ({"length": 3}, "too_long"),
        ({"luhn": True}, "checksum"),
        ({"values": ["4012"]}, "not_allowed"),
        ({"exclude": ["40 72"]}, "not_allowed"),
        ({"grammar": "boolean"}, "not_allowed"),
        ({"min_confidence": 1}, "unsure"),
    ],
)
def test_a_refusal_says_why_and_what_was_heard(recognizer, options, reason):
    result = recognizer.recognize(PIN, **options)
    assert (result.status, result.value, result.reason) == ("no_match", "", reason)
    assert (result.heard.digits, result.heard.text) == ("4072", "four oh seven two")
    assert ("4072" in [other.value for other in result.alternatives]) == (reason == "unsure")


@pytest.mark.parametrize("name", ["correction", "savings", "words/stop/0"])
def test_other_speech_is_never_dropped(recognizer, name):
    result = recognizer.recognize(fixture(name), RATE)
    assert result.reason == "other_speech" and "[unk]" in result.heard.text


def test_a_words_rival_is_the_runner_up_in_its_place(recognizer):
    result = recognizer.recognize(SEVEN, values=["6"], min_confidence=0)
    assert [(word.word, word.rival) for word in result.words] == [("six", "seven")]


def spoiled(recognizer, word):
    """The PIN, with other speech in place of one of its words."""
    samples, found = recognizer.samples(PIN, Layout()), recognizer.recognize(PIN).words[word]
    other = tight(recognizer.samples(FIXTURES / "savings.opus", Layout()))
    return np.concatenate(
        [samples[: int(found.start * 8000)], other, samples[int(found.end * 8000) :]]
    )


def test_a_clear_attempt_mends_a_spoiled_one(recognizer, client):
    attempts = [(spoiled(recognizer, 2), 8000), PIN]
    assert recognizer.recognize(attempts[0], length=4).status == "no_match"
    assert recognizer.recognize_attempts(attempts, length=4).digits == "4072"
    twice = client.post("/v1/recognize", files=[("file", PIN.read_bytes())] * 2).json()
    assert twice["digits"] == "4072"
    assert twice["confidence"] >= recognizer.recognize(PIN).confidence


def test_attempts_that_disagree_are_not_a_match(recognizer):
    assert recognizer.recognize_attempts([PIN, SEVEN]).reason == "ambiguous"
    assert (
        recognizer.recognize_attempts([(spoiled(recognizer, 2), 8000), SEVEN]).status == "no_match"
    )
    assert recognizer.recognize_attempts([(silence(1), RATE)] * 2).status == "no_speech"


def test_typed_words_can_be_aligned(recognizer):
    words = recognizer.align(FIXTURES / "expiry.opus", "March twenty twenty-eight")
    assert [word.word for word in words] == ["march", "twenty", "twenty", "eight"]
    assert all(word.confidence > 0.5 for word in words)


@pytest.mark.parametrize(
    "options", [{"grammar": "date"}, {"grammar": "boolean"}, {"choices": "yes"}]
)
def test_a_model_without_phones_says_what_it_lacks(options):
    recognizer = Recognizer.load(FIXTURES / "format-1" / "whistles.warpword")
    assert recognizer.grammar_names() == ["digit", "digits", "word", "words", "card"]
    with pytest.raises(WarpwordError, match="phones"):
        recognizer.recognize(PIN, **options)


def test_a_pause_is_dark_in_the_spectrogram(recognizer):
    samples = np.pad(recognizer.samples(PIN, Layout()), 8000)
    samples += np.random.default_rng(0).normal(0, 1e-4, len(samples)).astype(np.float32)
    shades = np.array(explain(recognizer, samples, Options()).spectrogram)
    assert shades[:30].max() < 30 and shades.max() > 200
    assert explain(recognizer, samples[:50], Options()).spectrogram == []
