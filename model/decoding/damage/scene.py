"""The sounds that a decoding heard, each with its level."""

from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

import numpy as np

from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.levels import span_level
from warpword.model.decoding.search import Hypothesis
from warpword.model.language.lexicon import DAMAGE, Term

USUAL_SPREAD_DB = 16  # nearly all of a caller's words are this close to their loudest
RIVAL_POSTERIOR = 0.02  # a hypothesis less likely than this cannot change the outcome


class Sound(NamedTuple):
    """A word, or a run of other speech."""

    start: int  # frames
    end: int
    level: float  # of its loudest frame, in dB
    is_word: bool
    symbol: int


def sounds(hypothesis: Hypothesis, terms: Sequence[Term], levels: list[float]) -> list[Sound]:
    """A key is sure, and so is damage, so neither is ever faint."""
    found: list[Sound] = []
    for label, symbol, start, end, _, _ in hypothesis.segments:
        term = terms[label]
        if term.kind == "key" or symbol == DAMAGE:
            found.append(Sound(start, end, np.inf, False, symbol))
            continue
        last = found[-1] if found else None
        if last and last.end == start and last.level < np.inf and not last.is_word | term.is_word:
            start = found.pop().start  # the filler spells other speech phone by phone
        found.append(Sound(start, end, span_level(levels, start, end), term.is_word, symbol))
    return found


class Scene(NamedTuple):
    """What one decoding heard, and how loud it was."""

    sounds: list[Sound]  # those of the likeliest hypothesis
    rivals: list[Sound]  # those that only its close rivals have
    caller: float  # the level of the caller's usual word


def scene(decoding: Decoding, levels: list[float]) -> Scene | None:
    """None if no word was heard. Only words count towards the caller's level, so no knock does."""
    if (heard := decoding.heard) is None:
        return None
    terms = decoding.listener.terms
    best = sounds(heard.hypothesis, terms, levels)
    if not (words := [sound.level for sound in best if sound.is_word]):
        return None
    least = max(words) - USUAL_SPREAD_DB
    rivals = {
        sound
        for candidate, posterior in zip(decoding.candidates, decoding.posteriors, strict=True)
        if posterior > RIVAL_POSTERIOR and candidate is not heard
        for sound in sounds(candidate.hypothesis, terms, levels)
    }
    caller = median_high(level for level in words if level >= least)
    return Scene(best, sorted(rivals.difference(best)), caller)
