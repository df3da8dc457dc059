"""What the decoder does with the levels that the network cannot hear."""

from unittest.mock import patch

import numpy as np
import pytest
from support import PIN

from warpword import Grammar
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.decoding.levels import SILENCE_DB
from warpword.model.decoding.quiet import quiet_ends
from warpword.model.decoding.search import Hypothesis, Segment
from warpword.model.decoding.sounds import Meter
from warpword.model.decoding.traits import level_traits
from warpword.model.language.lexicon import DAMAGE


def test_sounds_count_as_faint_by_their_depth_under_the_loudest_word(recognizer):
    terms = recognizer.decoder.listener(Grammar().wording).terms
    labels = [term.text for term in terms]

    def heard(*spans):
        found = [(labels.index(text), start, end) for text, start, end in spans]
        return Hypothesis(0, (), [Segment(n, terms[n].symbol, *span, 0) for n, *span in found])

    levels, loud = [-20.0] * 10 + [-35.0] * 10 + [-60.0] * 10 + [10.0] * 10, ("four", 0, 10)
    hypotheses = [
        heard(loud, ("[unk]", 30, 40)),  # a knock sets no level
        heard(loud, ("two", 10, 20), ("six", 20, 30)),
        heard(loud, ("[unk]", 20, 25), ("[unk]", 25, 30)),  # two phones of one sound
    ]
    found = [
        (one["faint_word"], one["faint_sound"])
        for one in level_traits(hypotheses, Meter(terms, levels))
    ]
    assert found == [(0, 0), (1.5, 0), (0, 1)]


def test_lost_packets_are_not_discounted_as_faint(recognizer):
    terms = recognizer.decoder.listener(Grammar().wording).terms
    word, broken = 1, [term.symbol for term in terms].index(DAMAGE)
    segments = [Segment(word, terms[word].symbol, 0, 10, 0), Segment(broken, DAMAGE, 10, 20, 0)]
    for level, wanted in ((-60.0, 1), (SILENCE_DB, 0)):
        (found,) = level_traits(
            [Hypothesis(0, (), segments)], Meter(terms, [-20.0] * 10 + [level] * 10)
        )
        assert found["faint_sound"] == wanted


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, seconds * RATE_HZ).astype(np.float32)


def test_the_network_skips_inaudible_ends_and_times_stay_true(recognizer):
    pin, decoder = load_audio(PIN), recognizer.decoder
    padded = np.concatenate([hiss(3, 1e-5), pin, hiss(3, 1e-5)])
    with patch.object(decoder, "encoder", wraps=decoder.encoder) as encoder:
        result = recognizer.recognize(padded, RATE_HZ)
    assert sum(len(call.args[0]) for call in encoder.call_args_list) < len(pin) + RATE_HZ / 4
    starts = [word.start + 3 for word in recognizer.recognize(pin, RATE_HZ).words]
    assert [word.start for word in result.words] == pytest.approx(starts, abs=0.07)


@pytest.mark.parametrize("over_db", [44, 46, 48, 60])
def test_a_bang_does_not_make_the_caller_inaudible(recognizer, over_db):
    pin = load_audio(PIN)
    loudest = pin[: len(pin) // 160 * 160].reshape(-1, 160).std(1).max()
    bang = hiss(1, loudest * 10 ** (over_db / 20))[:480]
    samples = np.concatenate([hiss(1, 1e-5), bang, hiss(1, 1e-5), pin])
    assert recognizer.recognize(samples / np.abs(samples).max(), RATE_HZ).digits == "4072"


def test_the_network_skips_the_steady_sound_of_a_room(recognizer):
    pin, decoder = load_audio(PIN), recognizer.decoder
    samples = np.pad(pin, 3 * RATE_HZ)
    samples += hiss(10, np.abs(pin).max() / 200)[: len(samples)]
    with patch.object(decoder, "encoder", wraps=decoder.encoder) as encoder:
        assert recognizer.recognize(samples, RATE_HZ).digits == "4072"
    assert sum(len(call.args[0]) for call in encoder.call_args_list) < len(pin) + RATE_HZ / 2


def test_a_faint_sound_over_the_room_is_not_skipped():
    levels = [-55.0] * 50 + [-20.0] * 20 + [-55.0] * 30 + [-50.0] * 5 + [-55.0] * 50
    assert quiet_ends(levels).between == slice(42, 113)


def test_a_word_that_is_ducked_under_the_room_is_not_skipped():
    levels = [-50.0] * 50 + [-20.0] * 20 + [-50.0] * 30 + [-55.0] * 15 + [-50.0] * 50
    assert quiet_ends(levels).between == slice(42, 123)


def test_a_grammar_may_use_the_skipped_ends_when_rejection_is_off(recognizer):
    samples = np.concatenate([hiss(3, 1e-5), load_audio(PIN)[4000:5000], hiss(3, 1e-5)])
    assert len(recognizer.recognize(samples, RATE_HZ, length=16, min_confidence=0).digits) == 16
