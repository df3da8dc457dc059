"""Fit a finished model's confidence and threshold to a user's own recordings.

Right answers alone would teach that whatever sounds like an answer is one. So the model may grow
surer only against the kinds of mistake that the recordings hold, or that can be staged from them.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from math import log

import numpy as np

from warpword.model.audio.load import load_audio
from warpword.model.decoding import confidence
from warpword.model.decoding.calibration import GRAMMAR_COSTS, Calibration
from warpword.model.decoding.traits import NOT_WORDS, Traits, grammar_traits
from warpword.model.enrolment.examples import digest
from warpword.model.errors import DataError
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model
from warpword.training.data import augment
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip
from warpword.training.evaluation.report import headline
from warpword.training.evaluation.scores import Outcome, listen, summarise
from warpword.training.evaluation.threshold import proven_threshold, wrong_share
from warpword.training.fit.balance import best_bonus, favoured
from warpword.training.fit.calibration import LABEL_NOISE, accepted, fit, judged, tolerated, worth
from warpword.training.fit.trials import MAX_OTHER_WORDS, Question, Trial, staged_questions, tried

DEFAULT_WRONG_MATCHES = 0.01
FEWEST_NEGATIVES = 30  # of one kind, before the model may grow readier to accept that kind
NEGATIVES_AN_ANSWER = 0.2  # the most that they count for; people add many more than callers say
STAGED_ANSWERS_STEP = 6  # one right answer in so many is decoded, and stands for the rest
STEPS = (1, 0.8, 0.6, 0.4, 0.2)  # of the way from the old calibration to the fitted one
WARINESS_NATS = (0, 0.2, 0.4, 0.6, 0.9, 1.2, 1.6, 2)
SOFTENINGS = (1, 1.1, 1.2, 1.35, 1.5, 1.75, 2)  # factors for the temperature
WORD_ERRORS = (0.003, 0.01, 0.03)
REFUSALS = (*NOT_WORDS, *GRAMMAR_COSTS)  # every rival to an answer has one of these traits

logger = logging.getLogger(__name__)


def _softened(start: Calibration, factor: float) -> Calibration:
    """The same ranking of hypotheses, with less between them."""
    costs = {name: round(cost / factor, 3) for name, cost in start.costs.items()}
    return replace(start, temperature=round(start.temperature * factor, 3), costs=costs)


def _cautious(start: Calibration) -> list[Calibration]:
    """Calibrations that can only lower a confidence that is over a half."""
    word_errors = start.word_error, *(e for e in WORD_ERRORS if e > start.word_error)
    softened = (_softened(start, factor) for factor in SOFTENINGS)
    return [replace(one, word_error=error) for one in softened for error in word_errors]


def _surprise(trials: Sequence[Trial], calibration: Calibration) -> float:
    sure, right = judged(trials, calibration)
    return -np.log(np.where(right, sure, 1 - sure) + LABEL_NOISE).sum()


def _rival(trial: Trial, start: Calibration) -> Traits:
    """The traits of the likeliest hypothesis that is no allowed answer."""
    rivals = [one for one in trial.candidates if one.verdict != "allowed"]
    if not rivals:
        return {}
    rival = min(rivals, key=lambda one: confidence.free_score(one, start))
    traits = rival.traits | grammar_traits(rival.verdict, trial.grammar)
    return {name: amount for name, amount in traits.items() if amount}


def _held(fitted: Calibration, start: Calibration, evidence: Counter[str]) -> Calibration:
    """Where there is too little evidence, an answer must win by no less energy than before."""
    ratio = start.temperature / fitted.temperature
    threshold = float(np.clip(start.min_confidence, 0.5, 0.999))
    # At a lower temperature, the odds that the threshold asks for take less energy to reach.
    shortfall = log(threshold / (1 - threshold)) * max(0, ratio - 1)
    costs = dict.fromkeys(REFUSALS, 0.0) | fitted.costs
    for name, cost in costs.items():
        if evidence[name] < FEWEST_NEGATIVES:
            held = start.costs.get(name, 0) * ratio
            costs[name] = min(cost, held - shortfall) if name in REFUSALS else held
    return replace(fitted, costs=costs)


def _between(start: Calibration, end: Calibration, step: float) -> Calibration:
    def blend(old: float, new: float) -> float:
        return round(old + step * (new - old), 5)

    return replace(
        start,
        temperature=round(1 / blend(1 / start.temperature, 1 / end.temperature), 3),
        costs={name: blend(start.costs.get(name, 0), cost) for name, cost in end.costs.items()},
        word_error=blend(start.word_error, end.word_error),
    )


def _warier(calibration: Calibration, nats: float) -> Calibration:
    costs = {name: round(calibration.costs[name] - nats, 3) for name in REFUSALS}
    return replace(calibration, costs=calibration.costs | costs)


def _staged(model: Model, clips: Sequence[Clip]) -> Iterator[Question]:
    """Corrections, wrong lengths and damage, with some right answers to balance them."""
    # Strings are staged from one speaker's clips, and a log of calls has too few from each.
    counts = Counter(clip.speaker for clip in clips)
    pooled = [clip if counts[clip.speaker] > 2 else replace(clip, speaker="") for clip in clips]
    questions = staged_questions(model, pooled, AudioStore(), augment.Channel())
    for number, question in enumerate(q for q in questions if not q.is_plain):
        if not question.value or question.is_damaged:
            yield question
        elif number % STAGED_ANSWERS_STEP == 0:
            yield question._replace(weight=question.weight * STAGED_ANSWERS_STEP)


def _bolder(model: Model, own: list[Trial], staged: Sequence[Question]) -> Iterator[Calibration]:
    """Steps towards a free fit, each made just wary enough to let no more negatives through."""
    start, trials = model.calibration, own + tried(model, staged)
    rivals = [(t, _rival(t, start)) for t in trials if not t.value or t.is_damaged]
    evidence = Counter(name for _, traits in rivals for name in traits)
    fitted = _held(fit(trials, start), start, evidence)
    # Each kind is counted apart, so that many easy negatives cannot hide a few hard ones.
    kinds = [[t for t, traits in rivals if name in traits and not t.value] for name in REFUSALS]
    kinds.append([trial for trial in own if not trial.value])
    limits = [tolerated(accepted(kind, start), len(kind)) for kind in kinds]

    def is_safe(one: Calibration) -> bool:
        return all(accepted(kind, one) <= most for kind, most in zip(kinds, limits, strict=True))

    for step in STEPS:
        wary = (_warier(_between(start, fitted, step), nats) for nats in WARINESS_NATS)
        yield from islice(filter(is_safe, wary), 1)


def _fitted(recognizer: Recognizer, outcomes: Sequence[Outcome], options: Options) -> Model:
    model, grammar = recognizer.model, recognizer.grammar(options)

    answers = sum(bool(outcome.said) for outcome in outcomes)
    negative = min(1, NEGATIVES_AN_ANSWER * answers / max(1, len(outcomes) - answers))

    def question(outcome: Outcome) -> Question:
        is_output = grammar.wording.kind in ("digits", "words")
        said = outcome.said
        value = "" if not said else grammar.value(said) if is_output else said[0]
        return Question(load_audio(outcome.clip.path), options, value, 1 if said else negative)

    questions, clips = list(map(question, outcomes)), [outcome.clip for outcome in outcomes]
    others = sum(not o.said and 0 < len(o.clip.words) <= MAX_OTHER_WORDS for o in outcomes)
    staged = cache(lambda: list(_staged(model, clips))) if others >= FEWEST_NEGATIVES else None
    model = favoured(model, best_bonus(model, questions, staged))
    own = tried(model, questions)
    choices = [min(_cautious(model.calibration), key=partial(_surprise, own)), model.calibration]
    if staged:
        choices += _bolder(model, own, staged())
    else:
        logger.warning(
            "warning: DATA has %d short clips of other speech. With fewer than %d, calibration "
            "can make the model stricter, but never readier to accept", others, FEWEST_NEGATIVES,
        )  # fmt: skip
    return replace(model, calibration=max(choices, key=partial(worth, own)))


def _unheard(model: Model, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Without repeated recordings, or those that the model's words were enrolled from."""
    enrolled = set(model.provenance.examples)
    distinct = {digest(load_audio(outcome.clip.path)): outcome for outcome in outcomes}
    if repeats := len(outcomes) - len(distinct):
        logger.warning("warning: %d recordings are copies of others, and are left out", repeats)
    if known := len(enrolled & distinct.keys()):
        logger.warning(
            "warning: the model was enrolled from %d of these recordings. They would flatter it, "
            "so they are left out; calibrate on other speakers", known,
        )  # fmt: skip
    return [outcome for name, outcome in distinct.items() if name not in enrolled]


def recalibrate(
    recognizer: Recognizer, clips: Sequence[Clip], options: Options, wrong_matches: float | None
) -> tuple[Model, str]:
    """The calibrated model, and an account of what changed.

    If the clips cannot prove the rate of `wrong_matches`, that is an error. If none is stated, it
    is a warning. The threshold never falls under the one that the options put in force.
    """
    model, lowest = recognizer.model, recognizer.threshold(options)
    heard = listen(recognizer, clips, options)
    if not any(outcome.said for outcome in heard):
        raise DataError("no clip's label is an answer that the grammar allows; check the options")
    before = _unheard(model, heard)
    fitted = _fitted(recognizer, before, options) if before else model
    mine = Recognizer(fitted, dtw=recognizer.dtw)
    after = listen(mine, [outcome.clip for outcome in before], options)
    aim = wrong_matches or DEFAULT_WRONG_MATCHES
    try:
        threshold = proven_threshold(after, aim, lowest)
        bound = wrong_share(after, threshold)["interval"][1]
        verdict = f"at min_confidence {threshold:g}, at most {bound:.2%} of matches are wrong"
    except DataError as error:
        if wrong_matches:
            raise
        logger.warning("warning: %s", error)
        threshold, verdict = lowest, f"min_confidence is {lowest:g}, and no rate is proven"
    lines = [verdict]
    if before:
        lines[:0] = (
            f"before: {headline(summarise(before, model.calibration.min_confidence))}\n",
            f"after: {headline(summarise(after, threshold))}\n",
        )
    calibration = replace(fitted.calibration, min_confidence=threshold)
    return replace(fitted, calibration=calibration), "\n".join(lines)
