"""The best distinct hypotheses of a clip in a graph, under a transducer and an acceptor."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SECONDS
from warpword.model.decoding import tokens
from warpword.model.decoding.tokens import Paths
from warpword.model.dtw import Backend
from warpword.model.dtw.graph import NO_LABEL, Graph, steps_to
from warpword.model.errors import LimitError
from warpword.model.language.acceptor import ANYTHING, Acceptor
from warpword.model.language.lexicon import OTHER_SPEECH, SILENT
from warpword.model.language.transducer import Transducer, anything

HYPOTHESES = 10
PAUSE_FRAMES = round(0.3 / FRAME_SECONDS)
MAX_CELLS = 60_000_000  # frames times graph states; a running kernel cannot be cancelled
MAX_TOKEN_FRAMES = 4_000_000
TOKENS = 256
# Work grows steeply with the beam, and a long clip's best hypotheses all lie in a narrow one. So
# a constrained search starts narrow, at this many frames' share of the beam, and doubles.
WHOLE_BEAM_FRAMES, NARROWEST = 150, 0.12
LAST_WIDENING = 2.7  # a pass that is nearly as wide as the last would only be done twice
# Multiples of the beam, each with its tokens, for when it holds nothing that is allowed.
WIDER = ((1.5, 512), (2.5, 512), (6, 512), (np.inf, 512))
# No affordable number of tokens would make the search of a long list exact.
LONG_LIST_NODES, WIDER_IN_A_LONG_LIST = 5000, ((2.5, 96), (np.inf, 64))
# An answer from beyond the beam has almost no confidence, and in a long clip it is dear to find.
LONG_CLIP_FRAMES, WIDER_FOR_A_REFUSAL = round(4 / FRAME_SECONDS), ((np.inf, 24),)
NO_PAIRS = np.zeros((0, 0))
WHOLE = slice(0, None)


class Segment(NamedTuple):
    label: int  # what the graph calls it; in a decoder's graphs, a term of the lexicon
    symbol: int
    start: int  # frames
    end: int
    energy: float
    unit: int = 0  # the one that it begins with, which tells the filler's phones apart


class Hypothesis(NamedTuple):
    energy: float  # without pair costs
    symbols: tuple[int, ...]
    segments: list[Segment]  # all but the background

    @property
    def words(self) -> list[Segment]:
        """The segments that are not passed over."""
        return [segment for segment in self.segments if segment.symbol != SILENT]

    @property
    def pauses(self) -> list[bool]:
        """For each word, whether a pause comes before it."""
        words = self.words
        gaps = (after.start - before.end >= PAUSE_FRAMES for before, after in pairwise(words))
        return [True, *gaps][: len(words)]


class Constraint(NamedTuple):
    """What a search may spell."""

    transducer: Transducer
    acceptor: Acceptor = ANYTHING
    pairs: np.ndarray = NO_PAIRS  # energies, for one digit after another
    is_forced: bool = True  # whether its best hypothesis will be used however badly it fits

    def widenings(self, frames: int) -> tuple[tuple[float, int], ...]:
        if frames > LONG_CLIP_FRAMES and not self.is_forced:
            return WIDER_FOR_A_REFUSAL
        return WIDER_IN_A_LONG_LIST if len(self.acceptor.to_go) > LONG_LIST_NODES else WIDER


@lru_cache(maxsize=64)
def _unconstrained(symbols: int) -> Constraint:
    return Constraint(anything(symbols))


class Search:
    """A graph made ready for searching.

    `symbols` gives what each of the graph's labels spells. Paths that spell the same symbols are
    one hypothesis. Segments with the label `background` are not reported.
    """

    def __init__(
        self,
        graph: Graph,
        springs: np.ndarray,
        backend: Backend,
        symbols: Sequence[int],
        background: int = NO_LABEL,
    ) -> None:
        self.graph, self.symbols, self.background = graph, list(symbols), background
        self._cost_to_go = backend.cost_to_go(springs, graph)
        order = np.argsort(graph.source, kind="stable")
        source, target, unit, spring, label, weight = (column[order] for column in graph[:6])
        symbol = np.where(label == NO_LABEL, tokens.INSIDE, np.take(symbols, label))
        frames_to_go = steps_to(graph.final == 0, source, target)
        self._word_frames = 1 + min(frames_to_go[target[symbol >= 0]].tolist(), default=0)
        first = np.searchsorted(source, np.arange(len(graph.start) + 1))
        cost = weight + springs.take(spring)
        self._arcs = tokens.Arcs(first, target, unit, cost, symbol, frames_to_go)
        self._labels, self._units = label.tolist(), unit.tolist()
        self._anything = _unconstrained(max(*symbols, 0) + 1)

    def hypotheses(
        self,
        distances: np.ndarray,
        beam: float,
        constraint: Constraint | None = None,
        margin: float = np.inf,
        span: slice = WHOLE,
    ) -> list[Hypothesis]:
        """Those within `beam` of the graph's best path and `margin` of their own, best first.

        If the constraint allows none of those, the beam widens until it finds the best one it does.
        Only the frames of `span` are searched, and only they count in the energies.
        """
        frames = len(distances := distances[span])
        if frames * len(self.graph.start) > MAX_CELLS:
            raise LimitError("the audio is too long for a vocabulary this large", "too_long")
        if not frames:
            return []
        transducer, acceptor, pairs, _ = asked = constraint or self._anything
        cost_to_go = self._cost_to_go(distances)
        best = cost_to_go.item(0, 0)

        def paths(width: float, keep: int = HYPOTHESES, capacity: int = TOKENS) -> Paths:
            # Leaving time for one word a digit loses "twenty" at the very end of a clip, but with
            # no beam it is what makes sure that some token ends in an allowed answer.
            word_a_digit = transducer.writes_one_a_word or width == np.inf
            pruning = tokens.Pruning(
                bound=best + width,
                keep=keep,
                capacity=min(capacity, max(64, MAX_TOKEN_FRAMES // frames)),
                is_free=constraint is None,
                word_frames=self._word_frames,
                digit_frames=self._word_frames * word_a_digit,
                pause_frames=PAUSE_FRAMES,
            )
            return tokens.pass_tokens(
                distances, cost_to_go, self._arcs, transducer.arrays, acceptor, pairs, pruning
            )

        needed = beam
        width = beam * max(NARROWEST, min(1, WHOLE_BEAM_FRAMES / frames)) if constraint else beam
        while len((found := paths(width)).energies) < HYPOTHESES:
            if len(found.energies) and not len(pairs):  # the energies leave pair costs out
                needed = min(beam, found.energies[0] - best + margin)
            if width >= needed:
                break
            width = needed if needed < LAST_WIDENING * width else 2 * width
        for factor, capacity in asked.widenings(frames):
            if len(found.energies):
                break
            found = paths(beam * factor, 1, capacity)
        if span.start:
            found.segments[:, 1] += span.start
        return self._distinct(found, span.start + frames)

    def _distinct(self, paths: Paths, frames: int) -> list[Hypothesis]:
        energies, ends, rows = (part.tolist() for part in paths)
        found = dict[tuple[int, ...], Hypothesis]()
        for (first, end), energy in zip(pairwise([0, *ends]), energies, strict=True):
            hypothesis = self._hypothesis(rows[first:end], frames, energy)
            found.setdefault(hypothesis.symbols, hypothesis)  # words with two meanings come twice
        return list(found.values())

    def _hypothesis(self, rows: list[list[float]], frames: int, energy: float) -> Hypothesis:
        segments, said = [], list[int]()
        for (arc, start, before), (_, end, after) in pairwise([*rows, (0, frames, energy)]):
            if (label := self._labels[int(arc)]) == self.background:
                continue
            symbol, unit = self.symbols[label], self._units[int(arc)]
            if symbol != SILENT and (symbol != OTHER_SPEECH or said[-1:] != [symbol]):
                said.append(symbol)
            segments.append(Segment(label, symbol, int(start), int(end), after - before, unit))
        return Hypothesis(energy, tuple(said), segments)


def best_warp(
    distances: np.ndarray, springs: np.ndarray, graph: Graph, backend: Backend
) -> np.ndarray:
    """The unit that the best path matches with each frame; empty where there is no path."""
    symbols = [SILENT] * distances.shape[1]
    search = Search(graph._replace(label=graph.unit), springs, backend, symbols)
    found = search.hypotheses(distances, 1)
    return np.array([segment.label for segment in found[0].segments] if found else [], int)
