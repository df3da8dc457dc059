"""What the confidence model knows of a hypothesis, besides its energy.

Each trait is a number, and calibration learns what a unit of it costs. The model is linear in them,
so a rival that fits the audio better can only lower the confidence.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, islice, product, repeat
from math import log
from operator import mul
from typing import Literal

from rapidfuzz.distance import Levenshtein

from warpword.model.decoding.levels import SILENCE_DB
from warpword.model.decoding.search import Hypothesis
from warpword.model.decoding.sounds import Meter
from warpword.model.language.grammar import Grammar, Objection
from warpword.model.language.lexicon import DAMAGE, OTHER_SPEECH, Term

Traits = dict[str, float]
Verdict = (
    Objection
    | Literal["allowed", "denied", "meaningless", "silence", "other_speech", "mixed", "damaged"]
)
NOT_WORDS = ("silence", "other_speech", "mixed", "damaged")
USUAL_WORD_FRAMES = (10, 35)
BRIEF_FILLER_FRAMES = 10
FAINT_RANGE_DB = (8, 22)  # from not at all faint to wholly so
MAX_WAYS = 8  # to spell the words under one run of the filler


def heard_traits(hypothesis: Hypothesis, verdict: Verdict, terms: Sequence[Term]) -> Traits:
    """Those that hold whatever the grammar."""
    shortest, longest = USUAL_WORD_FRAMES
    words = spelled = harmless = large = filler_frames = short = long = 0
    for label, _, start, end, _, _ in hypothesis.segments:
        term, frames = terms[label], end - start
        if term.kind == "filler":
            filler_frames += frames
        elif term.kind == "harmless":
            harmless += 1
        elif term.kind == "spelled":
            words, spelled = words + 1, spelled + 1
        elif term.kind == "template":
            words, large = words + 1, large + term.is_large_number
            short += max(0, shortest - frames)  # often one that was never said
            long += min(max(0, frames - longest), longest)  # often a repeat taken for one word
    traits = {
        "word": words,
        "spelled_word": spelled,
        "harmless_word": harmless,
        "large_number": large,
        "short_word": short / shortest,
        "long_word": long / longest,
    }
    if verdict in NOT_WORDS:
        traits[verdict] = 1
    if verdict in ("mixed", "damaged"):
        # Among many clear digits, a doubtful sound is likelier to be one more digit.
        traits[f"{verdict}_by_length"] = log(max(words, 1))
        # A click or a breath beside the words is commoner than speech there.
        traits[f"brief_{verdict}"] = max(0, 1 - filler_frames / BRIEF_FILLER_FRAMES)
    return traits


def level_traits(hypotheses: Sequence[Hypothesis], meter: Meter) -> list[Traits]:
    """For each, how many of its words and other sounds are far under the caller's loudest word.

    The network hears a murmur or a rustle in a pause as well as it hears the caller.
    """
    heard, found = list(map(meter.sounds, hypotheses)), []
    spoken = ([sound.level for sound in sounds if sound.is_word] for sounds in heard)
    peak, (least, most) = max(next(filter(None, spoken), [SILENCE_DB])), FAINT_RANGE_DB
    for sounds in heard:
        traits = {"faint_word": 0.0, "faint_sound": 0.0}
        for start, end, level, is_word, symbol in sounds:
            if (faintness := (peak - level - least) / (most - least)) <= 0:
                continue
            # Lost packets are silent, and no less likely for that.
            if symbol != DAMAGE or SILENCE_DB not in meter.levels[start:end]:
                traits["faint_word" if is_word else "faint_sound"] += min(1, faintness)
        found.append(traits)
    return found


def respelling_traits(
    hypothesis: Hypothesis,
    words: Hypothesis,
    spellings: Callable[[int], Sequence[tuple[int, ...]]],
) -> Traits:
    """How closely the filler spells what `words`, the best hypothesis without it, has in its place.

    A filler that spells "seven" in place of the word "seven" is hardly other speech.
    """
    edits = phones = 0
    for is_filler, run in groupby(hypothesis.segments, lambda one: one.symbol == OTHER_SPEECH):
        if not is_filler:
            continue
        sounds = list(run)
        start, end, heard = sounds[0].start, sounds[-1].end, [sound.unit for sound in sounds]
        covered = [w.label for w in words.segments if start <= (w.start + w.end) // 2 < end]
        ways = islice(product(*map(spellings, covered)), MAX_WAYS)
        edits += min((Levenshtein.distance(heard, sum(w, ())) for w in ways), default=len(heard))
        phones += len(heard)
    return {"respelled": float(not edits), "nearly_respelled": max(0, 1 - edits / phones)}


def grammar_traits(verdict: Verdict, grammar: Grammar) -> Traits:
    """Those that depend on what was asked for."""
    if verdict in ("too_short", "too_long"):
        return {"wrong_length": 1}
    if verdict not in NOT_WORDS:
        return {} if verdict == "allowed" else {verdict: 1}
    if verdict == "silence":
        return {}
    # An answer that meets a strong grammar seldom does so by chance, so its rivals count for less.
    return {
        "against_length": grammar.has_fixed_length and verdict != "other_speech",
        "against_check_digit": grammar.has_check_digit,
        "against_choices": bool(grammar.wording.choices),
        "against_date": grammar.wording.kind in ("date", "expiry"),
    }


def nats(traits: Traits, costs: dict[str, float]) -> float:
    return sum(map(mul, traits.values(), map(costs.get, traits, repeat(0)), strict=False))
