"""What the synthetic voices say: digits, and the speech most easily mistaken for digits."""

import random
from bisect import bisect
from collections.abc import Callable
from functools import partial

# Digits that public corpora are short of are drawn more often.
DIGIT_WEIGHTS = {
    "zero": 2, "oh": 3, "one": 2, "two": 3, "three": 4, "four": 4,
    "five": 2, "six": 4, "seven": 4, "eight": 3, "nine": 4,
}  # fmt: skip
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CORRECTIONS = "no|sorry|wait|no wait|i mean|not|or|and|dash|point|um|plus|then"
OPENINGS = "my pin is|it's|the number is|okay|i think it's|that would be|extension|account|minus"
CLOSINGS = "i think|thanks|please|pound|hash|star|and so on|or something|dollars|percent"
NEAR_MISSES = """
hero zebra era zoom run won't once when fun done none wine warm want tooth do who shoe true new
tool through free tree thread third these three's door more far fall fourth force before floor
fine fire fight hive drive fifth file life sick sex fix mix sticks sit sixth seventh heaven
several sever second saving late wait hate aid eighth ape eat age night line mine nice ninth
name nein noon no go so low own old hello okay what huh help agent operator cancel repeat back
next pardon sorry maybe nothing someone anyone today tonight hundred thousand double triple
"""


def digits(rng: random.Random, count: int) -> str:
    """Digit words, with more immediate repeats than chance gives."""
    words = rng.choices(list(DIGIT_WEIGHTS), list(DIGIT_WEIGHTS.values()), k=count)
    for i in range(1, count):
        if rng.random() < 0.12:
            words[i] = words[i - 1]
    return " ".join(words)


def digit_string(rng: random.Random) -> str:
    groups = rng.choice([1, 1, 1, 2, 2])
    return ", ".join(digits(rng, rng.randint(2, 7 - groups)) for _ in range(groups))


def other_number(rng: random.Random) -> str:
    """A number, or a correction, that a digit loop would read as a different number."""
    unit = rng.choice([word for word in DIGIT_WEIGHTS if word not in ("zero", "oh")])
    core = rng.choice(
        [
            f"double {digits(rng, 1)}",
            f"{rng.choice(['double', 'triple', 'treble'])} {digits(rng, 1)}",
            f"{rng.choice(TENS.split())} {unit}",
            rng.choice(TENS.split()),
            rng.choice(TEENS.split()),
            rng.choice(TEENS.split()),
            f"{unit} {rng.choice(['hundred', 'thousand'])}",
            f"{digits(rng, 1)}, {rng.choice(CORRECTIONS.split('|'))}, {digits(rng, 1)}",
        ]
    )
    before, after = (digits(rng, rng.choice([0, 0, 1, 2])) for _ in range(2))
    return f"{before} {core} {after}".strip()


def sentence(rng: random.Random) -> str:
    number = digits(rng, rng.randint(2, 4))
    if rng.random() < 0.6:
        return f"{rng.choice(OPENINGS.split('|'))} {number}"
    return f"{number} {rng.choice(CLOSINGS.split('|'))}"


def phrase(rng: random.Random, limits: tuple[float, float, float, float]) -> str:
    """One punctuated phrase. `limits` are cumulative shares of the first four kinds below."""
    kinds: list[Callable[[random.Random], str]] = [
        digit_string,
        partial(digits, count=1),
        other_number,
        sentence,
        lambda rng: rng.choice(NEAR_MISSES.split()),
    ]
    return kinds[bisect(limits, rng.random())](rng) + rng.choice("....?!")
