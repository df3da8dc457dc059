"""The sounds that a decoding heard, each with its level."""

from math import inf
from statistics import median_high
from typing import NamedTuple

from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.sounds import Sound
from warpword.model.language.lexicon import DAMAGE

USUAL_SPREAD_DB = 16  # nearly all of a caller's words are this close to their loudest
RIVAL_POSTERIOR = 0.02  # a hypothesis less likely than this cannot change the outcome


class Scene(NamedTuple):
    """What one decoding heard, and how loud it was."""

    sounds: list[Sound]  # those of the likeliest hypothesis
    rivals: list[Sound]  # those that only its close rivals have
    caller: float  # the level of the caller's usual word


def scene(decoding: Decoding) -> Scene | None:
    """None if no word was heard. Only words count towards the caller's level, so no knock does."""
    if (heard := decoding.heard) is None:
        return None
    best = decoding.meter.sounds(heard.hypothesis)
    if not (words := [sound.level for sound in best if sound.is_word]):
        return None
    least = max(words) - USUAL_SPREAD_DB
    rivals = {
        sound
        for candidate, posterior in zip(decoding.candidates, decoding.posteriors, strict=True)
        if posterior > RIVAL_POSTERIOR and candidate is not heard
        for sound in decoding.meter.sounds(candidate.hypothesis)
    }
    caller = median_high(level for level in words if level >= least)
    return Scene(_never_faint(best), _never_faint(sorted(rivals.difference(best))), caller)


def _never_faint(sounds: list[Sound]) -> list[Sound]:
    """Damage counts however quiet it is."""
    return [sound._replace(level=inf) if sound.symbol == DAMAGE else sound for sound in sounds]
