import numpy as np
import pytest
from support import PIN, silence

from warpword.model.audio.keypad import Key, tone
from warpword.model.audio.load import load_audio
from warpword.model.options import Options


def keyed(symbols, seconds=0.1):
    gap = silence(seconds, 8000)
    return np.concatenate([part for key in symbols for part in (tone(key, len(gap)), gap)])


@pytest.mark.parametrize("seconds", [0.045, 0.1, 0.6])
def test_keys_are_digits_only_when_asked_for(recognizer, seconds):
    result = recognizer.recognize(keyed("00715", seconds), 8000, keypad=True, length=5)
    assert (result.digits, result.input) == ("00715", "keypad")
    assert recognizer.recognize(keyed("00715", seconds), 8000).status != "match"


def test_keys_mix_with_speech_and_hash_ends_the_entry(recognizer):
    speech = load_audio(PIN)
    audio = np.concatenate([keyed("9"), speech, keyed("11#5"), speech])
    result = recognizer.recognize(audio, 8000, keypad=True)
    assert (result.digits, result.input) == ("9407211", "both")
    assert recognizer.recognize(PIN, keypad=True).input == "speech"


def test_grammars_hold_for_keys(recognizer):
    def read(symbols, **options):
        result = recognizer.recognize(keyed(symbols), 8000, keypad=True, **options)
        return result.value or result.reason

    assert read("123#", length=4) == "too_short"
    assert read("4242424242424241", grammar="card") == "checksum"
    assert read("12*4") == "not_allowed"
    assert read("0327", grammar="expiry") == "2027-03"


def test_a_platforms_event_counts_once_with_or_without_its_tone(recognizer):
    pressed = [Key("7", 900, 900), *[Key("7", 9000, 9000)] * 2, Key("2", 9000, 9000)]
    decoding = recognizer.decode(keyed("7"), Options(keypad=True), pressed=pressed)
    assert decoding.answers[0].value == "7772"
