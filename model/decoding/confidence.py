"""Posteriors: the Gibbs distribution over what the searches heard.

An allowed answer competes with every hypothesis about the audio, allowed or not, so that a grammar
cannot manufacture a match.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import exp, log
from typing import NamedTuple

import numpy as np

from warpword.model.decoding.calibration import Calibration
from warpword.model.decoding.search import Hypothesis
from warpword.model.decoding.traits import Traits, Verdict, grammar_traits, nats
from warpword.model.language.acceptor import columns
from warpword.model.language.grammar import Grammar
from warpword.model.language.rules import Output


class Candidate(NamedTuple):
    """A hypothesis with one of its meanings, and what the grammar makes of that."""

    hypothesis: Hypothesis
    verdict: Verdict
    traits: Traits  # those that hold whatever the grammar
    output: Output = ()  # empty where the words mean nothing
    meanings: int = 1  # how many candidates share the hypothesis


def free_score(candidate: Candidate, calibration: Calibration) -> float:
    """Minus the log of a hypothesis's weight, before the grammar has its say."""
    acoustic = candidate.hypothesis.energy / calibration.temperature
    return acoustic + nats(candidate.traits, calibration.costs)


def prior_nats(candidate: Candidate, calibration: Calibration, grammar: Grammar) -> float:
    """What the grammar adds to that."""
    if candidate.verdict == "allowed":
        return log(candidate.meanings)
    return nats(grammar_traits(candidate.verdict, grammar), calibration.costs)


def gibbs(scores: Sequence[float]) -> list[float]:
    lowest = min(scores, default=0)
    weights = [exp(lowest - score) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def posteriors(
    candidates: Sequence[Candidate],
    calibration: Calibration,
    grammar: Grammar,
    free_scores: Sequence[float] = (),
) -> list[float]:
    """`free_scores` spare working them out again, where they are known."""
    free_scores = free_scores or [free_score(one, calibration) for one in candidates]
    scores = [
        score + prior_nats(one, calibration, grammar)
        for one, score in zip(candidates, free_scores, strict=True)
    ]
    shares = gibbs(scores)
    if grammar.pairs is not None:
        # Pair costs divide what the audio gives to allowed answers; they take none from rivals.
        allowed = [i for i, one in enumerate(candidates) if one.verdict == "allowed"]
        total = sum(shares[i] for i in allowed)
        paired = [scores[i] + _pair_nats(candidates[i].output, grammar.pairs) for i in allowed]
        for i, share in zip(allowed, gibbs(paired), strict=True):
            shares[i] = total * share
    return shares


def _pair_nats(output: Output, pairs: np.ndarray) -> float:
    return sum(pairs.item(*pair) for pair in pairwise(columns(output)))


def discounted(posterior: float, words: int, calibration: Calibration) -> float:
    """A posterior as a confidence: each word may be wrong although nothing rivals it."""
    return posterior * (1 - calibration.word_error) ** words
