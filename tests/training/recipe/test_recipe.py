"""The recipe, whole, at a tiny scale. eSpeak stands in for the corpus and for Kokoro."""

import random
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from whistles import SMALL

from warpword.model.store.modelfile import load_model
from warpword.training.data import sounds
from warpword.training.data.manifests import Clip, read_clips, write_manifest
from warpword.training.data.speech import Speech
from warpword.training.fit.lexicon import Lexicon
from warpword.training.recipe import excerpts, phrases, stages, teacher, voices

CORPUS = {
    "train": ["one", "two", "bed", "one two thirty", "double four", "the door is open"] * 2,
    "unlabelled": ["the window is shut", "nine of them"],
    "dev": ["one"],
    "dev-numbers": ["two"],
}


def write_corpus(folder):
    rng, rows = np.random.default_rng(0), {}
    for name, texts in CORPUS.items():
        rows[name] = [
            Clip(folder / f"{name}{i}.wav", t, f"an4-{name}") for i, t in enumerate(texts)
        ]
        for clip in rows[name]:
            spoken = voices.espeak(clip.text, random.Random(clip.path.name), "m1")
            soundfile.write(clip.path, soxr.resample(*spoken, 16000), 16000)
    for name, count in (("noise", 12), ("rooms", 1)):
        rows[name] = [Clip(folder / f"{name}{i}.wav", "") for i in range(count)]
        for clip in rows[name]:
            soundfile.write(clip.path, 0.5 * sounds.room(rng), 8000)
    for name, clips in rows.items():
        write_manifest(folder / f"{name}.csv", clips)
    for number in range(18):
        (folder / f"af_{number:02}.bin").touch()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_the_recipe_makes_a_model_and_does_not_repeat_a_finished_stage(tmp_path, monkeypatch):
    monkeypatch.setattr(
        voices, "kokoro", lambda text, rng, *_, **__: voices.espeak(text, rng, "f1")
    )
    monkeypatch.setattr(excerpts, "MAX_FRAME_REGRET", 99)  # so brief a training aligns badly
    monkeypatch.setattr(excerpts, "MAX_GUESS_REGRET", 99)
    monkeypatch.setattr(
        teacher, "_whisper", lambda: lambda _: [" The window is shut. Nine of them."]
    )
    write_corpus(tmp_path)
    brief, work = replace(SMALL, epochs=1, batch_frames=300), tmp_path / "work"
    accented = replace(brief, accents=0.7)
    plan = stages.Plan({"dev": 1, "kokoro": 2, "espeak": 2}, 180, brief, brief, accented)
    recipe = stages.Recipe(tmp_path, tmp_path, work, seed=7, plan=plan)
    recipe.run()
    model = load_model(work / "digits.warpword")
    assert model.inventory == stages.english() and model.provenance.seed == 7
    assert "recipe" in model.provenance.recipe and "AN4" in model.provenance.data
    first, second = (load_model(work / f"{stage}.warpword") for stage in ("draft", "network"))
    ends = [one.weights["output.weight"].astype(float) for one in (first, second)]
    assert not np.allclose(*ends, atol=2e-3)
    np.testing.assert_array_equal(model.weights["output.weight"], ends[1])
    cuts = excerpts.read_cuts(work / "cuts/all.json")
    assert "double four" in {cut.text for cut in cuts}
    assert any(cut.speaker.startswith("teacher") and "window" in cut.words for cut in cuts)
    assert all(len(cut.spans) == len(cut.words) for cut in cuts)
    unheard = read_clips(work / "dev.csv") + read_clips(work / "held-out.csv")
    assert not {cut.speaker for cut in cuts} & {clip.speaker for clip in unheard}
    made = {path: path.stat().st_mtime_ns for path in work.iterdir()}
    recipe.run()
    assert made == {path: path.stat().st_mtime_ns for path in work.iterdir()}


def timed(text, *seconds):
    """Speech whose samples count up, so that a cut shows where it came from."""
    spans = (8000 * np.reshape(seconds, (-1, 2))).astype(int)
    return Speech(np.arange(spans.max() + 8000), tuple(text.split()), spans)


def test_long_speech_is_parted_at_its_longest_pause():
    speech = timed("a b c d e", 1, 2, 2, 3, 3.6, 4.5, 4.6, 5.5, 5.5, 6.5)
    parts = list(excerpts.pieces(speech))
    assert [part.words for part in parts] == [("a", "b"), ("c", "d", "e")]
    np.testing.assert_equal(np.concatenate([p.samples[p.spans] for p in parts]), speech.spans)


def test_only_long_quiet_pauses_become_backgrounds():
    speech = timed("a b c", 1, 2, 2.3, 3, 4, 5)
    samples = np.random.default_rng(0).normal(0, 0.01, len(speech.samples))
    samples[8000:24000] *= 100
    samples[26000:30000] *= 100  # a word that the aligner missed
    found = excerpts.pauses(speech._replace(samples=samples))
    assert [len(pause.samples) for pause in found] == [7200, 6400]


def test_the_teacher_hears_every_clip_once_in_windows_that_it_can_hold(tmp_path):
    clips = [Clip(tmp_path / f"{n}.wav", "") for n in range(5)]
    for clip in clips:
        soundfile.write(clip.path, np.full(12 * 16000, 0.5), 16000)
    assert [np.count_nonzero(w) // 16000 for w in teacher.windows(clips)] == [24, 24, 12]


def test_which_words_are_cut_out():
    speech = timed("yes too for sixty table", 0, 0.5, 0.5, 1, 1, 1.1, 1.1, 1.4, 1.4, 2)
    words = excerpts.single_words(speech, Lexicon(stages.english()), Counter())
    assert [word.words for word in words] == [("two",), ("sixty",), ("table",)]


def test_training_phrases_leave_out_the_words_that_test_typing_and_enrolment():
    rng = random.Random(0)
    texts = {phrases.draw(rng, phrases.TAUGHT)[1].text for _ in range(3000)}
    words = {word for text in texts for word in text.split()}
    assert "yes" not in texts and not words & (excerpts.NEVER_ALONE - {"yes"})
    assert set(stages.english().words) <= words
