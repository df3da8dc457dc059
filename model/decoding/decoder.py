"""One model's way from distances to a `Decoding`."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SECONDS, frame_count, samples_of
from warpword.model.acoustic.encoder import Encoder
from warpword.model.audio.keypad import Key
from warpword.model.decoding import confidence
from warpword.model.decoding.calibration import Calibration
from warpword.model.decoding.confidence import Candidate
from warpword.model.decoding.decoding import Decoding, ranked_answers
from warpword.model.decoding.keys import with_key_templates, with_keys
from warpword.model.decoding.listener import Listener
from warpword.model.decoding.search import HYPOTHESES, NO_PAIRS, WHOLE, Constraint, Hypothesis
from warpword.model.decoding.sounds import Meter
from warpword.model.decoding.traits import (
    NOT_WORDS,
    Verdict,
    grammar_traits,
    heard_traits,
    level_traits,
    nats,
    respelling_traits,
)
from warpword.model.dtw import Backend
from warpword.model.language.grammar import Grammar
from warpword.model.language.lexicon import DAMAGE, OTHER_SPEECH, SILENT
from warpword.model.language.rules import Output
from warpword.model.language.wording import Wording, language
from warpword.model.store.modelfile import Model

LISTENERS = 32  # kept compiled
NOT_BACKGROUND = 12.0
CROWDED_NATS = 4.0
OWN_WORDS = Wording("words")
# When spotting, other speech of about a word's length between two words may be part of the number.
MISSED_WORD_FRAMES = range(round(0.15 / FRAME_SECONDS), round(0.8 / FRAME_SECONDS))


class Asked(NamedTuple):
    """All that a decoding takes besides the frames."""

    grammar: Grammar
    duration: float = 0  # seconds
    spot: bool = False
    denied: Collection[str] = ()
    keys: Sequence[Key] = ()
    is_forced: bool = False  # rejection is off


class Decoder:
    def __init__(self, model: Model, backend: Backend) -> None:
        self.model, self.backend, self.encoder = model, backend, Encoder(model)
        # The distances of a frame that is known to hold no speech.
        self.background = np.full(model.inventory.unit_count, NOT_BACKGROUND, np.float32)
        self.background[model.inventory.units[model.inventory.background]] = 0
        self._listeners = lru_cache(LISTENERS)(self._listener)

    def listener(self, wording: Wording, spot: bool = False, keypad: bool = False) -> Listener:
        return self._listeners(wording, spot, keypad)

    def _listener(self, wording: Wording, spot: bool, keypad: bool) -> Listener:
        model = with_key_templates(self.model) if keypad else self.model
        return Listener(model, self.backend, language(model.inventory, wording), spot)

    def distances(self, samples: np.ndarray, sounding: slice = WHOLE) -> np.ndarray:
        """(frames, units). Frames outside `sounding` are background, and cost nothing."""
        if sounding == WHOLE:
            return self.encoder(samples, "distances")
        first, end = sounding.start, sounding.stop
        table = np.empty((frame_count(len(samples)), len(self.background)), np.float32)
        table[:first] = table[end:] = self.background
        table[sounding] = self.encoder(samples[samples_of(sounding)], "distances")
        return table

    def unconstrained(self, distances: np.ndarray) -> list[Hypothesis]:
        """Hypotheses in which the model's own words and other speech may come anywhere."""
        return self.listener(OWN_WORDS).hypotheses(distances)

    def word_energies(self, distances: np.ndarray, digits_only: bool) -> dict[str, float]:
        """The cost of each vocabulary word's best warp, were it the only thing said."""
        listener = self.listener(
            Wording("digits", strict=True) if digits_only else OWN_WORDS, False
        )
        energies = listener.term_energies(distances)
        return {listener.terms[label].text: energy for label, energy in energies.items()}

    def meaning(self, transcript: str, grammar: Grammar) -> Output | None:
        """What a transcript means under a grammar; None unless that is one allowed answer."""
        listener = self.listener(grammar.wording)
        symbols = listener.lexicon.read(transcript) or []
        meanings = listener.transducer.meanings(symbols, [False] * len(symbols))
        allowed = {grammar.value(one): one for one in meanings if not grammar.objection(one)}
        return allowed.popitem()[1] if len(allowed) == 1 else None

    def decode(
        self,
        asked: Asked,
        distances: np.ndarray,
        levels: list[float] | None = None,
        sounding: slice = WHOLE,
    ) -> Decoding:
        """`levels` are those of the frames, in dB. Outside `sounding` they are all background."""
        grammar, duration, spot, denied, keys, is_forced = asked
        listener = self.listener(grammar.wording, spot, bool(keys))
        calibration = self.model.calibration
        if keys:
            distances, sounding = with_keys(distances, keys, self.model), WHOLE

        def judged(hypotheses: list[Hypothesis]) -> list[Candidate]:
            return [c for one in hypotheses for c in _candidates(one, listener, grammar, denied)]

        heard = listener.free.hypotheses(distances, listener.beam, span=sounding)
        candidates = judged(heard)
        # Mostly the best of all hypotheses is allowed, and no constrained search could do better.
        settled = not candidates or (candidates[0].verdict == "allowed" and grammar.pairs is None)
        if not settled or _may_hide_rivals(heard, grammar, calibration):
            pairs = NO_PAIRS if grammar.pairs is None else grammar.pairs * calibration.temperature
            constraint = Constraint(listener.transducer, grammar.acceptor, pairs, is_forced)
            found = listener.constrained.hypotheses(
                distances, listener.constrained_beam, constraint, listener.beam, sounding
            )
            if not found and sounding != WHOLE:  # the grammar needs more frames than those
                return self.decode(asked, distances, levels)
            known = {hypothesis.symbols for hypothesis in found}
            candidates = judged(found) + [
                c for c in candidates if c.hypothesis.symbols not in known
            ]
        meter = Meter(listener.terms, levels or [])
        if len(candidates) > 1:
            _note_respellings(candidates, listener)
            _note_levels(candidates, meter)
        scores = [confidence.free_score(one, calibration) for one in candidates]
        posteriors = confidence.posteriors(candidates, calibration, grammar, scores)
        answers = ranked_answers(candidates, posteriors, grammar, calibration)
        likeliest = candidates[scores.index(min(scores))] if scores else None
        return Decoding(
            listener,
            grammar,
            duration,
            distances,
            meter,
            candidates,
            posteriors,
            answers,
            likeliest,
        )


def _note_respellings(candidates: list[Candidate], listener: Listener) -> None:
    if words := next((one for one in candidates if one.verdict not in NOT_WORDS), None):
        for one in candidates:
            if one.verdict != "damaged" and OTHER_SPEECH in one.hypothesis.symbols:
                found = respelling_traits(one.hypothesis, words.hypothesis, listener.spellings)
                one.traits.update(found)


def _note_levels(candidates: list[Candidate], meter: Meter) -> None:
    found = level_traits([one.hypothesis for one in candidates], meter)
    for one, traits in zip(candidates, found, strict=True):
        one.traits.update(traits)


def _may_hide_rivals(heard: list[Hypothesis], grammar: Grammar, calibration: Calibration) -> bool:
    """Whether hypotheses with other speech, which this grammar discounts, crowd out the rest."""
    return (
        len(heard) == HYPOTHESES
        and nats(grammar_traits("mixed", grammar), calibration.costs) > 0
        and heard[-1].energy - heard[0].energy < CROWDED_NATS * calibration.temperature
        and any(OTHER_SPEECH in one.symbols or DAMAGE in one.symbols for one in heard)
    )


def _candidates(
    hypothesis: Hypothesis, listener: Listener, grammar: Grammar, denied: Collection[str]
) -> Iterator[Candidate]:
    """Each allowed meaning of a hypothesis or, if it has none, the hypothesis as a rival."""
    verdict = _not_words(hypothesis, listener)
    traits = heard_traits(hypothesis, verdict or "allowed", listener.terms)
    if verdict:
        yield Candidate(hypothesis, verdict, traits)
        return
    meanings = listener.transducer.meanings(hypothesis.symbols, hypothesis.pauses)
    verdicts: list[Verdict] = [
        grammar.objection(output)
        or ("denied" if denied and grammar.value(output).casefold() in denied else "allowed")
        for output in meanings
    ]
    if count := verdicts.count("allowed"):
        for output, verdict in zip(meanings, verdicts, strict=True):
            if verdict == "allowed":
                yield Candidate(hypothesis, verdict, traits, output, count)
    elif meanings:
        yield Candidate(hypothesis, verdicts[0], traits, meanings[0])
    else:
        yield Candidate(hypothesis, "meaningless", traits)


def _not_words(hypothesis: Hypothesis, listener: Listener) -> Verdict | None:
    symbols = hypothesis.symbols
    if DAMAGE in symbols:
        return "damaged"
    if OTHER_SPEECH in symbols:
        return "mixed" if len(symbols) > 1 else "other_speech"
    if not symbols:
        return "other_speech" if hypothesis.segments and not listener.spot else "silence"
    return "mixed" if listener.spot and _may_miss_a_word(hypothesis) else None


def _may_miss_a_word(hypothesis: Hypothesis) -> bool:
    skipped, begun = 0, False
    for segment in hypothesis.segments:
        if segment.symbol == SILENT:
            skipped += segment.end - segment.start
        elif begun and skipped in MISSED_WORD_FRAMES:
            return True
        else:
            skipped, begun = 0, True
    return False
