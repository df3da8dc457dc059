"""PINs and card numbers, glued from one speaker's single digits and sent down a telephone line."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy import tally
from benchmarks.accuracy.material import Material, Take
from benchmarks.accuracy.tally import Trial, trial
from benchmarks.common import Row
from warpword import Grammar, Recognizer
from warpword.model.audio.load import RATE_HZ
from warpword.model.dtw.inventory import ENGLISH_DIGITS
from warpword.model.options import Options
from warpword.training.data import augment

PINS, CARDS = 800, 400
REPEATED_CARDS = 150  # these are also said a second time, and also misspoken
FEWEST_DIGITS = 4  # a speaker who recorded fewer different digits is left out
LUHN = Grammar(length=16, luhn=True)


class Caller:
    def __init__(self, takes: dict[str, list[np.ndarray]], rng: np.random.Generator) -> None:
        self.takes, self.rng = takes, rng

    def number(self, length: int) -> str:
        return "".join(self.rng.choice(sorted(self.takes), length))

    def card(self) -> str:
        while not LUHN.allows(number := self.number(16)):
            pass
        return number

    def misspoken(self, number: str) -> str:
        at = self.rng.integers(len(number))
        other = self.rng.choice(sorted(self.takes.keys() - {number[at]}))
        return number[:at] + str(other) + number[at + 1 :]

    def say(self, number: str) -> np.ndarray:
        pieces = []
        for place, digit in enumerate(number, 1):
            takes = self.takes[digit]
            gap = self.rng.uniform(0.03, 0.15) + 0.3 * (place % 4 == 0)
            pieces += [takes[self.rng.integers(len(takes))], np.zeros(int(gap * RATE_HZ))]
        return augment.telephone(np.concatenate(pieces, dtype=np.float32))


def callers(takes: list[Take], count: float) -> list[Caller]:
    """The speakers in turn, until there are `count`."""
    speakers = defaultdict[str, dict[str, list[np.ndarray]]](dict)
    for clip, samples in takes:
        speakers[clip.speaker].setdefault(ENGLISH_DIGITS[clip.text], []).append(samples)
    usable = [said for _, said in sorted(speakers.items()) if len(said) >= FEWEST_DIGITS]
    return [Caller(usable[i % len(usable)], np.random.default_rng(i)) for i in range(int(count))]


def rows(recognizer: Recognizer, sets: Material) -> Iterator[Row]:
    takes, tried = sets.takes(), defaultdict[str, list[Trial]](list)
    for caller in callers(takes, PINS * sets.scale):
        number = caller.number(4)
        result = recognizer.recognize(caller.say(number), RATE_HZ, length=4)
        tried["length=4"].append(trial(result, number))

    asked = {"length=16": Options(length=16), "length=16, luhn": Options(grammar=LUHN)}
    slips = []
    for index, caller in enumerate(callers(takes, CARDS * sets.scale)):
        samples = caller.say(number := caller.card())
        for name, options in asked.items():
            result = recognizer.recognize_samples([samples], options)
            tried[name].append(trial(result, number))
        if index < REPEATED_CARDS * sets.scale:
            attempts = [samples, caller.say(number)]
            result = recognizer.recognize_attempts(attempts, RATE_HZ, grammar=LUHN)
            tried["luhn, two attempts together"].append(trial(result, number))
            slip = caller.say(caller.misspoken(number))
            slips.append(trial(recognizer.recognize(slip, RATE_HZ, grammar=LUHN), number))

    for name, found in tried.items():
        yield [name, tally.best_right(found), tally.refused(found), tally.matches_wrong(found)]
    yield ["luhn, one digit misspoken (should be refused)", "", tally.refused(slips), ""]
