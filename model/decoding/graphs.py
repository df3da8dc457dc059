"""The graphs that a decoder searches, built from the terms of a lexicon."""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from warpword.model.decoding.calibration import Calibration
from warpword.model.dtw import graph
from warpword.model.dtw.graph import NO_LABEL, Graph
from warpword.model.language.lexicon import BACKGROUND, Lexicon, Term


class _Builder:
    def __init__(self, lexicon: Lexicon, calibration: Calibration, nodes: int) -> None:
        self.lexicon, self.calibration, self.nodes = lexicon, calibration, count(nodes)
        self.links: list[graph.Link] = []
        self.marks: list[tuple[int, float]] = []  # each link's label and weight

    def _link(self, source: int, target: int, entry: int, label: int, weight: float) -> None:
        self.links.append((source, target, entry))
        self.marks.append((label, weight))

    def add(self, label: int, source: int, target: int, cost: float = 0) -> None:
        """Put a term between two nodes. Only the links that begin it carry its label."""
        term, inventory, prior = self.lexicon.terms[label], self.lexicon.inventory, self.calibration
        is_spelled = term.kind in ("spelled", "harmless")
        cost += is_spelled * prior.spelled_cost + (term.kind == "harmless") * prior.harmless_cost
        for place, slot in enumerate(term.slots):
            after = target if place == len(term.slots) - 1 else next(self.nodes)
            for spelling in slot:
                path = [source, *(next(self.nodes) for _ in spelling[1:]), after]
                for at, entry in enumerate(spelling):
                    bonus = prior.phone_bonus * (is_spelled and entry in inventory.filler)
                    mark = (NO_LABEL, -bonus) if place or at else (label, cost - bonus)
                    self._link(path[at], path[at + 1], entry, *mark)
            if after != target:  # the caller may pause between the words of a phrase
                self._link(after, after, inventory.background, NO_LABEL, 0)
            source = after

    def graph(self, finals: Iterable[int]) -> Graph:
        expanded = graph.expand(self.lexicon.inventory, self.links, finals, by_link=True)
        labels, weights = map(np.array, zip(*self.marks, strict=True))
        entering = expanded.label != NO_LABEL
        labelled = expanded._replace(
            label=np.where(entering, labels[expanded.label], NO_LABEL).astype(np.int32),
            weight=expanded.weight + entering * weights[expanded.label],
        )
        return graph.fused(labelled)


def loop(
    lexicon: Lexicon, calibration: Calibration, labels: Iterable[int], cost: Callable[[Term], float]
) -> Graph:
    """Any sequence of these terms and the background. `cost` is a further one for each term."""
    builder = _Builder(lexicon, calibration, 1)
    for label in dict.fromkeys([*labels, BACKGROUND]):
        builder.add(label, 0, 0, cost(lexicon.terms[label]))
    return builder.graph([0])


def side_by_side(lexicon: Lexicon, calibration: Calibration, labels: list[int]) -> Graph:
    """One term with background around it. Paths through `labels[i]` end in state `i + 1`."""
    builder = _Builder(lexicon, calibration, len(labels) + 1)
    builder.add(BACKGROUND, 0, 0)
    for node, label in enumerate(labels, 1):
        builder.add(label, 0, node)
        builder.add(BACKGROUND, node, node)
    return builder.graph(range(1, len(labels) + 1))
