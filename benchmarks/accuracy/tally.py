"""Hear clips, and count what came of them as cells of a table."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.accuracy.material import audio
from warpword import Recognizer, Result
from warpword.model.options import Options
from warpword.training.data.manifests import Clip
from warpword.training.evaluation.report import percent
from warpword.training.evaluation.scores import Outcome, outcome, rate

Alter = Callable[[np.ndarray], np.ndarray]


class Trial(NamedTuple):
    is_right: bool  # the best hypothesis, whether or not it was accepted
    is_match: bool


def outcomes(
    recognizer: Recognizer, clips: Sequence[Clip], alter: Alter = np.asarray, **options: Any
) -> list[Outcome]:
    chosen = Options.of(**options)
    return [outcome(recognizer, clip, alter(audio(clip)), chosen) for clip in clips]


def trials(recognizer: Recognizer, heard: Iterable[Outcome]) -> list[Trial]:
    threshold = recognizer.threshold(Options())
    return [Trial(one.heard == one.said, one.matches(threshold)) for one in heard]


def trial(result: Result, digits: str) -> Trial:
    is_match = result.status == "match"
    best = result.digits if is_match else "".join(one.digits for one in result.alternatives[:1])
    return Trial(best == digits, is_match)


def brief(measured: dict[str, Any]) -> str:
    """A rate and its interval, without the counts."""
    return percent(measured).partition(",")[0]


def share(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return percent(rate(sum(listed), len(listed)))


def best_right(tried: Sequence[Trial]) -> str:
    return share(one.is_right for one in tried)


def first_try(tried: Sequence[Trial]) -> str:
    return share(one.is_right and one.is_match for one in tried)


def accepted(tried: Sequence[Trial]) -> str:
    return share(one.is_match for one in tried)


def refused(tried: Sequence[Trial]) -> str:
    return share(not one.is_match for one in tried)


def matches_wrong(tried: Sequence[Trial]) -> str:
    """As a share of the matches."""
    return share(not one.is_right for one in tried if one.is_match)


def wrong(tried: Sequence[Trial]) -> str:
    """Wrong matches as a share of all the trials."""
    return share(one.is_match and not one.is_right for one in tried)
