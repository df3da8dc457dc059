from dataclasses import replace

import numpy as np
import pytest
import soxr
from support import FIXTURES, PIN, RATE, SEVEN, fixture, saved

from warpword import Recognizer
from warpword.cli import main
from warpword.model.options import Options
from warpword.model.store.modelfile import load_model
from warpword.training.data.manifests import Clip, read_clips, write_manifest
from warpword.training.evaluation.scores import listen
from warpword.training.fit import recalibration
from warpword.training.fit.calibration import worth
from warpword.training.fit.recalibration import recalibrate
from warpword.training.fit.trials import tried

OTHER_WORDS = sorted((FIXTURES / "words").glob("*/*"))


def takes(folder, name, samples, text, count, noise=0.003):
    """One recording at several speeds, in noise."""
    rng, clips = np.random.default_rng(0), []
    for number, speed in enumerate(np.linspace(0.9, 1.1, count)):
        sped = soxr.resample(samples, RATE * speed, RATE)
        path = folder / f"{name}-{number}.wav"
        path.write_bytes(saved(0.5 * sped + noise * rng.standard_normal(len(sped))))
        clips.append(Clip(path, text))
    return clips


def margins(model, clips, **options):
    """How far each clip's best answer is above the threshold."""
    heard = listen(Recognizer(model), clips, Options(**options))
    return np.array([one.confidence for one in heard]) - model.calibration.min_confidence


def test_right_answers_alone_make_nothing_else_easier_to_accept(recognizer, pin, tmp_path, caplog):
    # This start doubts right answers, which a free fit would mend by distrusting every rival.
    now = recognizer.model.calibration
    wary = replace(now, temperature=2.5, costs=now.costs | {"mixed": -4, "wrong_length": -4})
    start = replace(recognizer.model, calibration=wary)
    clips = takes(tmp_path, "p", pin, "4072", 12, 0.02)
    model, _ = recalibrate(Recognizer(start), clips, Options(length=4), None)
    assert "never readier to accept" in caplog.text
    fitted = model.calibration
    assert fitted.temperature >= wary.temperature and fitted.min_confidence >= wary.min_confidence
    for name, cost in fitted.costs.items():
        energy = wary.costs.get(name, 0) * wary.temperature
        assert cost * fitted.temperature == pytest.approx(energy, abs=0.01)
    negatives = FIXTURES / "correction.opus", FIXTURES / "five-digits.opus", *OTHER_WORDS[::3]
    assert (margins(model, [Clip(path, "") for path in negatives], length=4) < 0).all()


def test_confidence_falls_to_fit_recordings_that_are_often_misheard(recognizer, pin, tmp_path):
    clips = takes(tmp_path, "a", pin, "4072", 8) + takes(tmp_path, "b", pin, "4079", 2, 0.004)
    model, _ = recalibrate(recognizer, clips, Options(), None)
    assert margins(model, clips).mean() < margins(recognizer.model, clips).mean() - 0.05


def test_with_other_speech_a_timid_model_learns_to_accept_answers(
    recognizer, pin, tmp_path, monkeypatch
):
    monkeypatch.setattr(recalibration, "FEWEST_NEGATIVES", 10)
    timid = replace(recognizer.model.calibration, word_error=0.2)
    start = replace(recognizer.model, calibration=timid)
    answers = takes(tmp_path, "p", pin, "4072", 8)
    others = [Clip(path, path.parent.name) for path in OTHER_WORDS[::2]]
    model, _ = recalibrate(Recognizer(start), answers + others, Options(), None)
    assert (margins(start, answers) < 0).all() and (margins(model, answers) >= 0).all()
    unheard = takes(tmp_path, "c", fixture("correction"), "", 3)
    unheard += [Clip(path, "") for path in OTHER_WORDS[1::2]]
    assert (margins(model, unheard) < 0).all()
    assert margins(model, [Clip(FIXTURES / "five-digits.opus", "")], length=4) < 0
    # No clip was a denied answer, so that must win by at least as much energy as before.
    denied = [m.calibration.costs["denied"] * m.calibration.temperature for m in (model, start)]
    assert denied[0] <= denied[1] + 0.01


def test_the_command_writes_nothing_when_a_stated_rate_is_not_proven(pin, tmp_path, capsys, caplog):
    clips = takes(tmp_path, "p", pin, "4072", 10)
    write_manifest(data := tmp_path / "calls.csv", clips * 20)
    command = ["calibrate", str(data), "--out", str(tmp_path / "m"), "--length", "4"]
    assert main([*command, "--wrong-matches", "3%"]) == 1
    assert "It takes 125 matches" in capsys.readouterr().err and not (tmp_path / "m").exists()
    assert "190 recordings are copies" in caplog.text
    assert main([*command, "--length", "5"]) == 1
    assert "no clip's label" in capsys.readouterr().err
    assert main([*command, "--wrong-matches", "0.4", "--min-confidence", "0.6"]) == 0
    assert "4072" not in capsys.readouterr().out + caplog.text
    assert load_model(tmp_path / "m").calibration.min_confidence == 0.6
    assert Recognizer.load(tmp_path / "m").recognize(PIN).digits == "4072"


def test_recordings_that_were_enrolled_are_left_out(tmp_path, caplog, capsys):
    words, mine = FIXTURES / "words", str(tmp_path / "m")
    write_manifest(data := tmp_path / "m.csv", [*read_clips(words), Clip(SEVEN, "seven")])
    assert main(["enroll", str(words), "--out", mine]) == 0
    assert main(["calibrate", str(data), "--model", mine, "--out", mine, "--grammar", "word"]) == 0
    assert "enrolled from 21 of these" in caplog.text and "too few" in caplog.text
    assert "after: 1 clips" in capsys.readouterr().out


def test_real_digits_alone_let_no_more_words_through(recognizer, corpus):
    heard = listen(recognizer, read_clips(corpus / "dev.csv")[::3], Options())
    digits, words = ([o.clip for o in heard if bool(o.said) == kind] for kind in (True, False))
    # Even a model that refuses many of them must not learn to accept whatever it hears.
    now = recognizer.model.calibration
    wary = replace(now, costs=now.costs | {"other_speech": -3, "mixed": -3}, min_confidence=0.5)
    start = replace(recognizer.model, calibration=wary)
    model, _ = recalibrate(Recognizer(start), digits, Options(), None)
    assert (margins(model, words).clip(min=0) <= margins(start, words).clip(min=0)).all()


@pytest.mark.parametrize("rate", ["1", "0", "nan", "often"])
def test_a_rate_is_a_small_share(rate, capsys):
    with pytest.raises(SystemExit):
        main(["calibrate", "data", "--out", "m", "--wrong-matches", rate])
    assert "--wrong-matches" in capsys.readouterr().err


@pytest.mark.parametrize(("others", "weight"), [(1, 1), (2, 2), (20, 2)])
def test_other_speech_counts_for_at_most_a_fifth_of_the_answers(
    recognizer, pin, tmp_path, monkeypatch, others, weight
):
    asked = []
    monkeypatch.setattr(recalibration, "best_bonus", lambda _, own, __: asked.extend(own) or 0)
    clips = takes(tmp_path, "p", pin, "4072", 10) + [Clip(p, "stop") for p in OTHER_WORDS[:others]]
    recalibrate(recognizer, clips, Options(), None)
    assert sum(question.weight for question in asked if question.value) == 10
    assert sum(question.weight for question in asked if not question.value) == pytest.approx(weight)
    heard = tried(recognizer.model, [question._replace(value="") for question in asked[:3]])
    halved = [trial._replace(weight=0.5) for trial in heard]
    assert [worth(some, recognizer.model.calibration) for some in (heard, halved)] == [-30, -15]
