"""A hypothesis as the sounds that a person would tell apart, each with its level."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from warpword.model.decoding.levels import SILENCE_DB, core
from warpword.model.decoding.search import Hypothesis
from warpword.model.language.lexicon import Term


class Sound(NamedTuple):
    """A word, a key, or a run of other speech or of damage."""

    start: int  # frames
    end: int
    level: float  # of its loudest frame, in dB; a key is sure, so its level is infinite
    is_word: bool
    symbol: int


class Meter:
    """Measures the sounds of one clip. Its hypotheses share most, so each is measured once."""

    def __init__(self, terms: Sequence[Term], levels: list[float]) -> None:
        self.terms, self.levels = terms, levels
        self._known: dict[tuple[int, int, int], Sound] = {}

    def sounds(self, hypothesis: Hypothesis) -> list[Sound]:
        known, terms, found = self._known, self.terms, list[Sound]()
        segments, start = hypothesis.segments, None
        for after, (label, symbol, first, end, _, _) in enumerate(segments, 1):
            start = first if start is None else start
            if terms[label].kind == "filler" and after < len(segments):
                following = segments[after]  # the filler spells a sound phone by phone
                if following.label == label and following.start == end:
                    continue
            found.append(known.get((label, start, end)) or self._sound(label, symbol, start, end))
            start = None
        return found

    def _sound(self, label: int, symbol: int, start: int, end: int) -> Sound:
        term, level = self.terms[label], max(self.levels[core(start, end)], default=SILENCE_DB)
        sound = Sound(start, end, inf if term.kind == "key" else level, term.is_word, symbol)
        return self._known.setdefault((label, start, end), sound)
