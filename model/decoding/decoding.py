"""What one pass over the audio found. Results, explanations and calibration are views of it."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from warpword.model.decoding import confidence
from warpword.model.decoding.calibration import Calibration
from warpword.model.decoding.confidence import Candidate
from warpword.model.decoding.listener import Listener
from warpword.model.decoding.search import Segment
from warpword.model.decoding.sounds import Meter
from warpword.model.decoding.traits import NOT_WORDS
from warpword.model.language.grammar import Grammar
from warpword.model.language.lexicon import DAMAGE, OTHER_SPEECH
from warpword.model.language.numbers import sound_alike
from warpword.model.result import Reason

WORTH_READING_BACK = 1 / 3  # a confidence, where the likeliest hypothesis is not words at all
PLAUSIBLE = 0.2  # a posterior
SYLLABLE_FRAMES = 6


class Answer(NamedTuple):
    """An allowed value. Its confidence is that of all the ways to say it together."""

    value: str
    candidate: Candidate  # the likeliest of them
    confidence: float


class Support(NamedTuple):
    """What the hypotheses make of one word's stretch of audio."""

    confidence: float
    rival: str | None


def ranked_answers(
    candidates: list[Candidate], posteriors: list[float], grammar: Grammar, calibration: Calibration
) -> list[Answer]:
    best, totals = dict[str, Candidate](), dict[str, float]()
    for posterior, one in sorted(zip(posteriors, candidates, strict=True), key=lambda p: -p[0]):
        if one.verdict == "allowed":
            best.setdefault(value := grammar.value(one.output), one)
            totals[value] = totals.get(value, 0) + posterior
    answers = []
    for value in sorted(totals, key=lambda value: -totals[value]):
        words = len(best[value].hypothesis.symbols)
        answers.append(
            Answer(value, best[value], confidence.discounted(totals[value], words, calibration))
        )
    return answers


@dataclass(frozen=True, eq=False)
class Decoding:
    listener: Listener
    grammar: Grammar
    duration: float  # seconds
    distances: np.ndarray  # (frames, units)
    meter: Meter
    candidates: list[Candidate]
    posteriors: list[float]  # one for each candidate
    answers: list[Answer]  # best first
    heard: Candidate | None  # the likeliest before the grammar has its say
    doubt: Reason | None = None  # a reason to refuse that the candidates alone do not show

    @property
    def calibration(self) -> Calibration:
        return self.listener.model.calibration

    @property
    def is_silent(self) -> bool:
        """Whether no speech is the likeliest account of the audio."""
        if not self.candidates:
            return True
        best = self.candidates[int(np.argmax(self.posteriors))].hypothesis
        frames = sum(segment.end - segment.start for segment in best.segments)
        is_click = best.symbols == (OTHER_SPEECH,) and frames < SYLLABLE_FRAMES
        if set(best.symbols) != {DAMAGE} and not is_click:
            return not best.segments
        # A knock can sound like a phone, or a word's remains. Alone, it is likelier to be silence.
        pairs = zip(self.candidates, self.posteriors, strict=True)
        return any(share > PLAUSIBLE and not one.hypothesis.segments for one, share in pairs)

    @property
    def input(self) -> Literal["speech", "keypad", "both"]:
        words = self.heard.hypothesis.words if self.heard else []
        by_key = {self.listener.terms[word.label].kind == "key" for word in words}
        return "both" if len(by_key) == 2 else "keypad" if True in by_key else "speech"

    def _free_score(self, candidate: Candidate) -> float:
        return confidence.free_score(candidate, self.calibration)

    def texts(self, segments: list[Segment]) -> list[str]:
        return [self.listener.terms[segment.label].text for segment in segments]

    def reason(self) -> Reason:
        """Why the best answer is not good enough."""
        if self.doubt:
            return self.doubt
        if (heard := self.heard) is None:
            return "too_short"
        if heard.verdict in NOT_WORDS:
            if not self.answers or self.answers[0].confidence < WORTH_READING_BACK:
                return "damaged_audio" if heard.verdict == "damaged" else "other_speech"
            words = (one for one in self.candidates if one.verdict not in NOT_WORDS)
            heard = min(words, key=self._free_score)
        # `unsure` invites a read-back, so it is never given for a number that the grammar made up.
        match heard.verdict:
            case "too_short" | "too_long" | "checksum" as objection:
                return objection
            case "allowed":
                return "ambiguous" if self._is_ambiguous() else "unsure"
        return "not_allowed"

    def _is_ambiguous(self) -> bool:
        """Whether the two best values are the same words, but for "thirteen" against "thirty"."""
        if len(self.answers) < 2 or self.answers[1].confidence < self.answers[0].confidence / 5:
            return False
        first, second = (self.texts(one.candidate.hypothesis.words) for one in self.answers[:2])
        return len(first) == len(second) and all(map(sound_alike, first, second, strict=True))

    def support(self, words: list[Segment], sure: float = 0) -> list[Support]:
        """For each word, the share of hypotheses that have the same one at its middle.

        No word is less sure than `sure`, the confidence of the answer that it is part of.
        """
        agreed, rivals = [0.0] * len(words), [defaultdict[str, float](float) for _ in words]
        for candidate, posterior in zip(self.candidates, self.posteriors, strict=True):
            segments, used = candidate.hypothesis.segments, -1
            starts = [segment.start for segment in segments]
            for i, word in enumerate(words):
                middle = (word.start + word.end) // 2
                if (at := bisect_right(starts, middle) - 1) <= used:
                    continue
                if (other := segments[at]).symbol == word.symbol:
                    agreed[i] += posterior
                    used = at
                elif middle < other.end and (term := self.listener.terms[other.label]).is_word:
                    rivals[i][term.text] += posterior
        return [
            Support(
                max(sure, confidence.discounted(share, 1, self.calibration)),
                max(others, key=others.__getitem__, default=None),
            )
            for share, others in zip(agreed, rivals, strict=True)
        ]
