"""The checks on hand-made calls: bursts of noise at set levels, and distances that spell words."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from support import FIXTURES

from warpword import Recognizer
from warpword.model.acoustic.architecture import FRAME_SAMPLES, frame_count
from warpword.model.audio.keypad import Key, tone
from warpword.model.decoding.damage import echo
from warpword.model.decoding.levels import frame_levels
from warpword.model.options import Options
from warpword.model.store.modelfile import load_model

WORD_FRAMES, PAUSE_FRAMES = 14, 6
CALLER_DB, FLOOR_DB = -20, -80
TALK = "B+R+AA+K"  # other speech, as the filler's phones
REFUSED = "damaged_audio"


def with_limit(faint_db):
    model = load_model()
    return Recognizer(replace(model, calibration=replace(model.calibration, faint_db=faint_db)))


CHECKING, UNCHECKING = with_limit(17), with_limit(0)
INVENTORY = CHECKING.model.inventory


def units_of(sound):
    """The units of its first template, or of its phones' templates."""
    names = [f"[{phone}]" for phone in sound.split("+")] if sound.isupper() else [sound]
    entries = map(INVENTORY.names.index, names)
    return [unit for e in entries for unit in INVENTORY.units[e][: INVENTORY.lengths[e][0]]]


class Call:
    """A script such as "four two:-30 ?:10": sounds, with dB. The network does not hear a "?"."""

    def __init__(self, script, pause=PAUSE_FRAMES, lead=10):
        rng, sounds = np.random.default_rng(0), [one.partition(":") for one in script.split()]
        frames = lead + len(sounds) * (WORD_FRAMES + pause) + 40
        self.levels = np.full(frames, float(FLOOR_DB))
        self.path = np.full(frames, INVENTORY.units[INVENTORY.background][0])
        self.starts = [lead + i * (WORD_FRAMES + pause) for i in range(len(sounds))]
        for start, (sound, _, db) in zip(self.starts, sounds, strict=True):
            self.levels[start : start + WORD_FRAMES] = CALLER_DB + float(db or 0)
            self.hear(start, sound)
        noise = rng.normal(size=(frames, FRAME_SAMPLES)) * 10 ** (self.levels[:, None] / 20)
        self.samples = noise.ravel().astype(np.float32)

    def hear(self, start, sound):
        if sound != "?":
            units = units_of(sound)
            places = np.arange(WORD_FRAMES) * len(units) // WORD_FRAMES
            self.path[start : start + WORD_FRAMES] = np.take(units, places)

    def span(self, first, last):
        return slice(first * FRAME_SAMPLES, last * FRAME_SAMPLES)

    def answer(self, recognizer=CHECKING, pressed=(), **options):
        path, chosen = self.path[: frame_count(len(self.samples))], Options(**options)
        distances = np.full((len(path), INVENTORY.unit_count), 12, np.float32)
        distances[np.arange(len(path)), path] = 0
        with patch.object(recognizer.decoder, "distances", return_value=distances):
            decoding = recognizer.decode(self.samples, chosen, pressed=pressed)
        result = recognizer.result(decoding, chosen)
        return result.digits or result.reason


@pytest.mark.parametrize(
    ("script", "options", "wanted"),
    [
        ("four two:-8 six:-13 one", {}, "4261"),  # the spread of natural speech
        ("?:35 four two", {}, "42"),  # a knock does not make the caller faint
        ("four two:13 six one", {}, "4261"),  # nor does one stressed word
        ("four two:-30 six", {}, REFUSED),
        ("four two six:-30", {}, REFUSED),
        ("four two:-30 six", {"length": 3}, "426"),
        ("four two:-30 six", {"min_length": 2, "max_length": 3}, REFUSED),
        ("nine:-25 four two", {}, REFUSED),
        ("nine:-14 four two", {}, REFUSED),  # a first word is seldom soft
        ("nine:-14 four two", {"length": 3}, "942"),
        ("nine:-25 five:-25 one:-25 four", {}, REFUSED),  # most of the words are the prompt's
        ("nine:-25 five:-25 four two", {"length": 2}, "42"),
        ("nine:-25 four two", {"length": 3}, REFUSED),  # the caller may have said too few
        ("nine:-25 four two", {"luhn": True}, "42"),
        ("four:-25 two", {"luhn": True}, "42"),
        ("nine:-25 four two", {"spot": True}, REFUSED),
        (f"{TALK}:-25 four two", {}, "42"),
        (f"{TALK}:-25 {TALK}:-25 four nine:-25 two {TALK}:-25", {}, "42"),
        (f"{TALK} four two", {}, "other_speech"),
    ],
)
def test_faint_speech_is_counted_ignored_or_refused(script, options, wanted):
    assert Call(script).answer(**options) == wanted


def test_a_faint_sound_that_touches_a_word_is_part_of_it():
    assert Call("four TH+S:-25", pause=0).answer() == "other_speech"


@pytest.mark.parametrize("offset", [0, 0.3])
def test_an_echo_is_background(offset):
    call, delay = Call("four two", pause=18), 15
    call.samples += 0.1 * np.roll(call.samples, delay * FRAME_SAMPLES + 37) + np.float32(offset)
    for start, word in zip(call.starts, ("four", "two"), strict=True):
        call.hear(start + delay, word)
    assert call.answer(UNCHECKING) == "4422"
    assert call.answer() == "42"


def test_a_filtered_echo_is_cancelled_under_the_speech_too():
    speech = Call("four two:-5 six one:-3").samples
    returned = np.convolve(np.roll(speech, 2345), [0.1, 0.05, 0, -0.03])[: len(speech)]
    mixed = (speech + returned).astype(np.float32)
    assert echo.echo_delay(mixed, frame_levels(mixed)) == 2345
    assert (echo.cancelled(mixed, 2345) - speech).var() < returned.var() / 10
    assert echo.without_echo(speech, frame_levels(speech)) is None


def test_a_word_said_again_softly_is_no_echo():
    assert Call("four four:-14 two two:-14").answer() == "4422"
    assert Call("four four:-22 two two:-22").answer() == REFUSED


def test_a_soft_word_is_kept_on_a_line_with_echo():
    call = Call("four two:-12")
    call.samples += 0.03 * np.roll(call.samples, (WORD_FRAMES + PAUSE_FRAMES) * FRAME_SAMPLES)
    assert call.answer() == "42"


def test_a_clip_that_starts_at_full_level_is_cut_but_a_tight_one_is_not():
    call = Call("four two", lead=0)
    assert call.answer() == REFUSED
    call.samples[call.span(0, 1)] *= np.linspace(0, 1, FRAME_SAMPLES)
    assert call.answer() == "42"
    assert Call("?:-6 four two", lead=0).answer() == REFUSED
    assert Call("?:-6 four two", lead=0).answer(length=2) == "42"
    assert Call("?:30 four two", lead=0).answer() == "42"  # a knock


def test_the_end_of_a_lost_word_is_noticed_after_a_fade_or_inside_the_next_word():
    faded = Call("?:-6 four two", lead=1)
    assert faded.answer() == REFUSED
    swallowed = Call("?:-17 four two", lead=0)
    swallowed.path[: swallowed.starts[1]] = units_of("four")[0]
    assert swallowed.answer() == REFUSED
    consonant = Call("?:-17 four two", lead=0, pause=0)  # no dip parts it from its vowel
    consonant.path[:WORD_FRAMES] = units_of("four")[0]
    assert consonant.answer() == "42"


def test_spotting_allows_other_speech_to_be_cut():
    assert Call(f"{TALK} four two", lead=0).answer(spot=True) == "42"


def with_zeros(script, pauses, extra=0):
    """Digital silence after the words at these places, up to the next word or `extra` beyond."""
    call = Call(script)
    for at in pauses:
        first = call.starts[at] + WORD_FRAMES
        call.samples[call.span(first, first + PAUSE_FRAMES + extra)] = 0
    return call


def test_a_lone_drop_out_may_have_taken_a_word():
    assert with_zeros("four ? two six", [0], WORD_FRAMES).answer() == REFUSED
    assert with_zeros("four ? two", [0], WORD_FRAMES + PAUSE_FRAMES).answer() == REFUSED
    assert with_zeros("four ? two six", [0], WORD_FRAMES).answer(length=3) == "426"
    assert with_zeros("four two six", [0], -3).answer() == "426"  # too short to hold a word


def test_digital_silence_in_every_pause_or_at_the_end_is_no_damage():
    assert with_zeros("four two six one", range(3)).answer() == "4261"
    assert with_zeros("four two six one", [3], 99).answer() == "4261"
    spliced = Call("four two", lead=3)
    spliced.samples[spliced.span(spliced.starts[1] - PAUSE_FRAMES, spliced.starts[1])] = 0
    assert spliced.answer() == "42"


@pytest.mark.parametrize(
    ("script", "symbol", "wanted"),
    [("four ? two", "5", REFUSED), ("four two ?", "5", REFUSED), ("four ? two", "#", REFUSED),
     ("four two ?", "#", "42")],
)  # fmt: skip
def test_a_key_tone_may_hide_a_word(script, symbol, wanted):
    call = Call(script)
    start = call.starts[script.split().index("?")]
    call.samples[call.span(start, start + WORD_FRAMES)] = tone(symbol, WORD_FRAMES * FRAME_SAMPLES)
    assert call.answer() == wanted


def test_a_key_that_was_asked_for_is_no_damage():
    call = Call("four ? two six")
    gap = call.span(call.starts[1] + 3, call.starts[2] - 2)
    call.samples[gap] = 0
    assert call.answer(pressed=[Key("5", gap.start, gap.stop)], keypad=True) == "4526"


def test_models_of_format_1_are_not_checked():
    assert load_model(FIXTURES / "format-1/whistles.warpword").calibration.faint_db == 0
    assert Call("four two:-30 six").answer(UNCHECKING) == "426"
