"""Fit a model's confidence, and its threshold, to trials on speech that it never learned from."""

from collections.abc import Sequence
from dataclasses import replace
from math import log

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from warpword.model.acoustic.encoder import Encoder
from warpword.model.decoding import confidence
from warpword.model.decoding.calibration import Calibration
from warpword.model.decoding.decoding import ranked_answers
from warpword.model.decoding.traits import grammar_traits
from warpword.model.errors import DataError
from warpword.model.store.modelfile import Model
from warpword.training.data import augment
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip
from warpword.training.fit.trials import Trial, staged_trials

STATISTICS_CLIPS = 1500
LABEL_NOISE = 0.004  # a few mislabelled clips must not lower every confidence
PRIOR_WEIGHT = 1.0  # holds a fit on few clips near where it started
SHARPNESS_SCALE = 4.0  # a change of 1 / temperature counts this many times a change of a cost
NEGATIVES_ACCEPTED = 0.02  # a share that is tolerated even if the model accepted fewer before
WRONG_MATCH_COST = 10  # in right matches
THRESHOLDS = np.arange(80, 91) / 100
# The most that the threshold lets through. Mislabelled clips count as wrong matches.
WRONG_MATCHES, OTHER_SPEECH_ACCEPTED = 0.005 + LABEL_NOISE, 0.03


def judged(trials: Sequence[Trial], calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """For each trial, the best answer's confidence and whether it is right."""
    rows = []
    for trial in trials:
        posteriors = confidence.posteriors(trial.candidates, calibration, trial.grammar)
        answers = ranked_answers(trial.candidates, posteriors, trial.grammar, calibration)
        rows.append((answers[0].confidence, answers[0].value == trial.value) if answers else (0, 0))
    sure, right = np.array(rows, float).reshape(-1, 2).T
    return sure, right.astype(bool)


def accepted(trials: Sequence[Trial], calibration: Calibration) -> int:
    return int((judged(trials, calibration)[0] >= calibration.min_confidence).sum())


def tolerated(accepted_before: int, negatives: int) -> float:
    """How many of these negatives a changed model may accept."""
    return max(accepted_before, NEGATIVES_ACCEPTED * negatives)


def worth(trials: Sequence[Trial], calibration: Calibration) -> float:
    sure, right = judged(trials, calibration)
    gains = np.where(right, 1, -WRONG_MATCH_COST) * [trial.weight for trial in trials]
    return gains[sure >= calibration.min_confidence].sum()


def _wanted(trial: Trial) -> list[bool]:
    """Which candidates are a good outcome: the right value, or a refusal where that is right."""
    value, candidates = trial.grammar.value, trial.candidates
    right = [one.verdict == "allowed" and value(one.output) == trial.value for one in candidates]
    may_refuse = trial.is_damaged or not any(right)
    return [
        is_right or (may_refuse and one.verdict != "allowed")
        for one, is_right in zip(candidates, right, strict=True)
    ]


def _fit_costs(trials: Sequence[Trial], start: Calibration) -> Calibration:
    """Maximise the posterior of the wanted candidates, over the temperature and the costs."""
    rows, shared, sizes = [], [], [len(trial.candidates) for trial in trials]
    for trial in trials:
        lowest = min(one.hypothesis.energy for one in trial.candidates)
        for one in trial.candidates:
            traits = one.traits | grammar_traits(one.verdict, trial.grammar)
            rows.append(((one.hypothesis.energy - lowest) / SHARPNESS_SCALE, traits))
            shared.append(log(one.meanings))
    names = sorted({name for _, traits in rows for name, amount in traits.items() if amount})
    table = np.array([[energy, *(traits.get(n, 0) for n in names)] for energy, traits in rows])
    wanted = np.concatenate(list(map(_wanted, trials)))
    firsts, weights = np.cumsum([0, *sizes[:-1]]), np.array([trial.weight for trial in trials])
    prior = np.array([SHARPNESS_SCALE / start.temperature, *(start.costs.get(n, 0) for n in names)])

    def surprise(guess: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ guess + shared
        shares = np.exp(np.repeat(np.minimum.reduceat(scores, firsts), sizes) - scores)
        shares /= np.repeat(np.add.reduceat(shares, firsts), sizes)
        good = np.add.reduceat(shares * wanted, firsts)
        pull = np.repeat(weights / (good + LABEL_NOISE), sizes)
        slope = table.T @ (pull * shares * (wanted - np.repeat(good, sizes)))
        away = guess - prior
        loss = PRIOR_WEIGHT * away @ away - weights @ np.log(good + LABEL_NOISE)
        return loss, slope + 2 * PRIOR_WEIGHT * away

    bounds = [(SHARPNESS_SCALE / 6, SHARPNESS_SCALE / 0.4), *[(-20, 20)] * len(names)]
    sharpness, *costs = minimize(surprise, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    fitted = {name: round(float(cost), 3) for name, cost in zip(names, costs, strict=True)}
    temperature = round(float(SHARPNESS_SCALE / sharpness), 3)
    return replace(start, temperature=temperature, costs=start.costs | fitted)


def _fit_word_error(trials: Sequence[Trial], calibration: Calibration) -> Calibration:
    """The rate, for each word, of errors that no rival gave away."""
    answered = [trial for trial in trials if trial.value and not trial.is_damaged]
    sure, right = judged(answered, replace(calibration, word_error=0))
    words = np.array([len(trial.candidates[0].hypothesis.symbols) for trial in answered])

    def surprise(exponent: float) -> float:
        chance = (sure * (1 - np.exp(exponent)) ** words).clip(1e-9, 1 - 1e-9)
        away = exponent - log(max(calibration.word_error, 1e-4))
        return PRIOR_WEIGHT * away**2 - np.log(np.where(right, chance, 1 - chance)).sum()

    exponent = minimize_scalar(surprise, bounds=(log(1e-4), log(0.03)), method="bounded").x
    return replace(calibration, word_error=round(float(np.exp(exponent)), 5))


def fit(trials: Sequence[Trial], start: Calibration) -> Calibration:
    """Everything but the threshold."""
    trials = [trial for trial in trials if trial.candidates]
    return _fit_word_error(trials, _fit_costs(trials, start)) if trials else start


def _threshold(trials: Sequence[Trial], calibration: Calibration) -> float:
    """The most lenient one that keeps wrong matches and accepted words rare, on ordinary audio."""
    plain = [trial for trial in trials if trial.is_plain]
    sure, right = judged(plain, calibration)
    answerable = np.array([bool(trial.value) for trial in plain], bool)
    for threshold in THRESHOLDS:
        match = sure >= threshold
        few_wrong = (match & answerable & ~right).sum() <= WRONG_MATCHES * (
            match & answerable
        ).sum()
        if few_wrong and (match & ~answerable).sum() <= OTHER_SPEECH_ACCEPTED * (~answerable).sum():
            break
    return float(threshold)


def calibrate(
    model: Model,
    clips: Sequence[Clip],
    store: AudioStore,
    channel: augment.Channel,
    inherited: Calibration | None = None,
) -> Calibration:
    """Calibrate on held-out clips, and on strings, cards and mistakes that are staged from them.

    A few clips show little of what traits cost, so the fit starts from any `inherited` costs.
    """
    start = Calibration()
    if inherited:
        start = Calibration(inherited.temperature, start.costs | inherited.costs)
    trials = staged_trials(replace(model, calibration=start), clips, store, channel)
    fitted = fit(trials, start)
    return replace(fitted, min_confidence=_threshold(trials, fitted))


def with_feature_statistics(model: Model, clips: Sequence[Clip], store: AudioStore) -> Model:
    """Add the mean and covariance of the features of speech, by which enrolment whitens them."""
    encoder, inventory, speech = Encoder(model), model.inventory, []
    for index in np.random.default_rng(0).permutation(len(clips))[:STATISTICS_CLIPS]:
        samples = store[clips[index].path]
        quiet = np.isin(
            encoder(samples, "distances").argmin(1), inventory.units[inventory.background]
        )
        speech.append(encoder(samples, "features")[~quiet])
    frames = np.concatenate(speech)
    if len(frames) < 2:
        raise DataError("training failed: the model hears no speech; try more epochs", "collapsed")
    return replace(model, centre=frames.mean(0), covariance=np.cov(frames.T).astype(np.float32))
