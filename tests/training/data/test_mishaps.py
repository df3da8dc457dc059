"""Augmentation keeps the labels true: word times follow the edits, and only damage is broken."""

import numpy as np
import pytest

from warpword.model.dtw.inventory import BROKEN
from warpword.training.data import mishaps
from warpword.training.data.speech import Speech, glue, respoken, rms

WORDS = ("one", "two", "three")
SEEDS = range(25)


def beep(word):
    """A word of 0.4 s with 0.1 s of silence on each side."""
    tone = np.sin(np.arange(3200, dtype=np.float32) * (0.3 + len(word) / 10))
    return Speech(tone, (word,), np.array([[0, 3200]])).padded(800, 800)


def string():
    samples = np.concatenate([beep(word).samples for word in WORDS])
    return Speech(samples, WORDS, np.array([800, 4000]) + 4800 * np.arange(3)[:, None])


def after(mishap):
    for seed in SEEDS:
        yield mishap(np.random.default_rng(seed), string(), string().samples)


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_word_times_follow_gluing_and_changes_of_speed(seed):
    rng = np.random.default_rng(seed)
    samples, words, spans = respoken(rng, glue(rng, [beep(word) for word in WORDS]))
    outside = samples.copy()
    for start, stop in spans:
        assert rms(samples[start:stop]) > 0.5 and 2400 < stop - start < 4200
        outside[start:stop] = 0
    assert words == WORDS and rms(outside) < 0.05


@pytest.mark.parametrize("mishap", mishaps.HARMLESS)
def test_harmless_mishaps_change_the_sound_and_no_label(mishap):
    for seed in SEEDS:
        noisy = string().samples + np.float32(0.01)
        speech, heard = mishap(np.random.default_rng(seed), string(), noisy.copy())
        assert speech.words == WORDS and len(heard) == len(speech.samples)
        assert not np.array_equal(heard, noisy)


def test_parting_words_loses_no_sound_and_moves_their_times():
    for speech, heard in after(mishaps.parted_words):
        for word, (start, stop) in zip(WORDS, speech.spans, strict=True):
            np.testing.assert_array_equal(heard[start:stop], beep(word).samples[800:4000])


def test_a_knock_falls_in_a_pause():
    for speech, heard in after(mishaps.knock):
        for start, stop in speech.spans:
            np.testing.assert_array_equal(heard[start:stop], speech.samples[start:stop])


@pytest.mark.parametrize("mishap", [mishaps.long_loss, mishaps.key_tone])
def test_a_word_is_broken_if_and_only_if_much_of_it_is_covered(mishap):
    broken = 0
    for speech, heard in after(mishap):
        for word, (start, stop) in zip(speech.words, speech.spans, strict=True):
            changed = np.mean(heard[start:stop] != speech.samples[start:stop])
            assert changed > 0.28 if word == BROKEN else changed < 0.12
        broken += BROKEN in speech.words
    assert broken > 20


def test_a_cut_breaks_the_word_at_that_end():
    outcomes = {
        (s.words, bool(h[:40].any()), bool(h[-40:].any())) for s, h in after(mishaps.cut_short)
    }
    assert outcomes == {((BROKEN, *WORDS[1:]), True, False), ((*WORDS[:2], BROKEN), False, True)}


def test_a_wrong_rate_breaks_every_word():
    outcomes = {(s.words, len(h) / len(string().samples)) for s, h in after(mishaps.wrong_rate)}
    assert outcomes == {((BROKEN,) * 3, 0.5), ((BROKEN,) * 3, 2)}


@pytest.mark.parametrize(("damage", "least", "most"), [(0, 0, 0), (1, 5, 20), (3, 25, 50)])
def test_how_often_words_break(damage, least, most):
    rng = np.random.default_rng(0)
    labels = [mishaps.befall(rng, string(), string().samples, damage)[0].words for _ in range(99)]
    assert least <= sum(BROKEN in words for words in labels) <= most
