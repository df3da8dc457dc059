"""Score a recogniser on labelled clips. Needs no torch."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from rapidfuzz.distance import Levenshtein

from warpword.model.audio.load import load_audio
from warpword.model.errors import DataError, WarpwordError
from warpword.model.language.grammar import Grammar
from warpword.model.language.rules import Output
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.training.data.manifests import Clip

Z_95 = 1.959964
CALIBRATION_BINS = 10
THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
NOTHING = "-"

Verdict = Literal["wrong", "refused", "right", "rightly refused"]  # from worst to best


class Outcome(NamedTuple):
    clip: Clip
    said: tuple[str, ...] | None  # None when the right answer is a refusal
    heard: tuple[str, ...]  # the best reading, even if refused
    confidence: float
    reason: str = "unsure"  # what a refusal of it would say: a result's reason, or no_speech

    def matches(self, threshold: float) -> bool:
        return bool(self.heard) and self.confidence >= threshold

    def verdict(self, threshold: float) -> Verdict:
        if self.matches(threshold):
            return "right" if self.heard == self.said else "wrong"
        return "refused" if self.said else "rightly refused"


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a fraction."""
    share, spread = min(1, count / total), Z_95**2 / total
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = (abs(share + spread / 2 + side) / (1 + spread) for side in (-half, half))
    return low, high


def rate(count: int, total: int) -> dict[str, Any]:
    """A fraction with its 95% Wilson interval."""
    if not total:
        return {"count": 0, "total": 0, "rate": None, "interval": None}
    interval = [round(bound, 5) for bound in wilson(count, total)]
    return {"count": count, "total": total, "rate": count / total, "interval": interval}


def paired(said: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A least-edits pairing, with NOTHING opposite insertions and deletions."""
    for edit in Levenshtein.opcodes(said, heard):
        sides = said[edit.src_start : edit.src_end], heard[edit.dest_start : edit.dest_end]
        yield from zip_longest(*sides, fillvalue=NOTHING)


def _scored(grammar: Grammar, output: Output) -> tuple[str, ...]:
    """An answer as the units that are scored: digits, words, or a whole date or choice."""
    return output if grammar.wording.kind in ("digits", "words") else (grammar.value(output),)


def expected(recognizer: Recognizer, grammar: Grammar, clip: Clip) -> tuple[str, ...] | None:
    """The right answer, from a clip's value or else its text; None where that is a refusal."""
    if clip.value and grammar.wording.kind not in ("digits", "words"):
        return (clip.value,)
    output = recognizer.decoder.meaning(clip.value or clip.text, grammar)
    return None if output is None else _scored(grammar, output)


def outcome(recognizer: Recognizer, clip: Clip, samples: np.ndarray, options: Options) -> Outcome:
    decoding = recognizer.decode(samples, options)
    said = expected(recognizer, decoding.grammar, clip)
    reason = "no_speech" if decoding.is_silent and not decoding.doubt else decoding.reason()
    if not decoding.answers:
        return Outcome(clip, said, (), 0.0, reason)
    best = decoding.answers[0]
    sure = 0.0 if decoding.doubt else round(best.confidence, 4)
    return Outcome(clip, said, _scored(decoding.grammar, best.candidate.output), sure, reason)


def listen(
    recognizer: Recognizer,
    clips: Sequence[Clip],
    options: Options,
    alter: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> list[Outcome]:
    """Each clip's best answer, sure or not, after `alter` has had its samples."""

    def one(clip: Clip) -> Outcome:
        try:
            samples = alter(load_audio(clip.path, limits=recognizer.limits))
            return outcome(recognizer, clip, samples, options)
        except WarpwordError as error:
            raise DataError(f"{clip.path}: {error}") from None

    recognizer.grammar(options)  # a bad grammar is not the fault of the first clip
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(one, clips))


def calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The mean gap between confidence and being right, over bins of confidence."""
    confidence = np.array([outcome.confidence for outcome in outcomes])
    right = np.array([outcome.heard == outcome.said for outcome in outcomes])
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(outcomes))


def _share(flags: Iterable[bool]) -> dict[str, Any]:
    listed = list(flags)
    return rate(sum(listed), len(listed))


def _decisions(outcomes: Sequence[Outcome], threshold: float) -> dict[str, Any]:
    allowed = [outcome for outcome in outcomes if outcome.said]
    others = [outcome for outcome in outcomes if not outcome.said]
    return {
        "refused": _share(not o.matches(threshold) for o in allowed),
        "wrong_matches": _share(o.heard != o.said for o in allowed if o.matches(threshold)),
        "other_speech_accepted": _share(o.matches(threshold) for o in others if o.clip.text),
        "noise_accepted": _share(o.matches(threshold) for o in others if not o.clip.text),
    }


def _first_try(outcomes: Sequence[Outcome], threshold: float) -> dict[str, Any]:
    """What became of the clips that hold an allowed answer. The three shares add up to 1."""
    answers = [outcome for outcome in outcomes if outcome.said]
    verdicts = Counter(outcome.verdict(threshold) for outcome in answers)
    reasons = Counter(outcome.reason for outcome in answers if not outcome.matches(threshold))
    return {
        **{name: rate(verdicts[name], len(answers)) for name in ("right", "refused", "wrong")},
        "reasons": {name: rate(count, len(answers)) for name, count in reasons.most_common()},
    }


def worst_first(outcomes: Iterable[Outcome], threshold: float) -> list[Outcome]:
    """Wrong matches, refused answers, then the rest; within each, the most misjudged first."""

    def rank(outcome: Outcome) -> tuple[int, float]:
        misjudged = abs(outcome.confidence - (outcome.heard == outcome.said))
        return get_args(Verdict).index(outcome.verdict(threshold)), -misjudged

    return sorted(outcomes, key=rank)


def summarise(outcomes: Sequence[Outcome], threshold: float) -> dict[str, Any]:
    """Error rates count a refused clip as all its words lost; a threshold of 0 refuses none."""
    pairs, by_speaker = Counter[tuple[str, str]](), defaultdict(list)
    for outcome in outcomes:
        if outcome.said:
            returned = outcome.heard if outcome.matches(threshold) else ()
            pairs.update(paired(outcome.said, returned))
            by_speaker[outcome.clip.speaker or "unknown"].append(returned != outcome.said)
    totals, misses = Counter[str](), Counter[str]()
    for (said, heard), count in pairs.items():
        totals[said] += count
        misses[said] += count * (said != heard)
    words = rate(misses.total(), totals.total() - totals[NOTHING])
    strings = _share(wrong for flags in by_speaker.values() for wrong in flags)
    return {
        "clips": len(outcomes),
        "min_confidence": threshold,
        "first_try": _first_try(outcomes, threshold),
        "word_error_rate": words["rate"],
        "string_error_rate": strings["rate"],
        "word_errors": words,
        "string_errors": strings,
        **_decisions(outcomes, threshold),
        "calibration_error": calibration_error(outcomes),
        "trade_off": [{"min_confidence": t, **_decisions(outcomes, t)} for t in THRESHOLDS],
        "by_word": {w: rate(misses[w], totals[w]) for w in sorted(totals) if w != NOTHING},
        "by_speaker": {name: _share(flags) for name, flags in sorted(by_speaker.items())},
        "confusions": [
            {"said": said, "heard": heard, "count": count}
            for (said, heard), count in pairs.most_common()
            if said != heard
        ],
    }


def for_testing(clips: Sequence[Clip]) -> Sequence[Clip]:
    """Of a data set with its own test list, only the clips on it."""
    return [clip for clip in clips if clip.split == "test"] or clips
