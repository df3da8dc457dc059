"""Graphs of warps. This module alone knows the step pattern.

Every arc consumes one frame and matches it with one unit. The template position then stays,
advances or skips, at the cost of that unit's spring for the move.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from warpword.model.dtw.inventory import Inventory

MOVES = 3  # stay, advance, skip
ENTRY_COST = 2.0  # paid on entering any template, so that a word is not split without cause
NO_LABEL = -1
UNREACHABLE = 1 << 24
_BEFORE, _AFTER = -1, -2

Link = tuple[int, int, int]  # from a node, to a node, through an inventory entry


class Graph(NamedTuple):
    source: np.ndarray  # (arcs,)
    target: np.ndarray
    unit: np.ndarray
    spring: np.ndarray  # index into the flattened springs (units, MOVES)
    label: np.ndarray  # what this arc begins (see `expand`), or NO_LABEL
    weight: np.ndarray
    start: np.ndarray  # (states,) 0 where a path may start, else infinity
    final: np.ndarray


def steps_to(goal: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each node of any graph, the fewest arcs that lead to one in `goal`."""
    steps, step = np.where(goal, 0, UNREACHABLE).astype(np.int32), 0
    while len(found := source[(steps[target] == step) & (steps[source] == UNREACHABLE)]):
        steps[found] = step = step + 1
    return steps


@lru_cache(maxsize=8)
def _fragments(inventory: Inventory) -> list[np.ndarray]:
    """For each entry, rows of (source, target, unit, spring) with states counted from 0."""
    fragments = []
    for lengths, units in zip(inventory.lengths, inventory.units, strict=True):
        rows, first = [], 0
        for length in lengths:
            for source, position in [(_BEFORE, 0), *((first + p, p) for p in range(length))]:
                unit = units[first + position]
                for move in range(min(MOVES, length - position + 1)):
                    target = _AFTER if position + move == length else first + position + move
                    rows.append((source, target, unit, unit * MOVES + move))
            first += length
        fragments.append(np.array(rows, np.int32))
    return fragments


def expand(
    inventory: Inventory, links: Sequence[Link], finals: Iterable[int], by_link: bool = False
) -> Graph:
    """Replace each link by its entry's templates. Nodes keep their numbers; 0 is the start.

    The arcs that enter a link are labelled with its entry, or `by_link` with its place in `links`.
    """
    fragments = _fragments(inventory)
    chosen = [fragments[entry] for _, _, entry in links]
    table = np.array(links, np.int32)
    sizes = np.array([len(inventory.units[entry]) for _, _, entry in links])
    ends = table[:, :2].max() + 1 + np.cumsum(sizes)
    labels = np.arange(len(links)) if by_link else table[:, 2]
    columns = np.column_stack([table[:, :2], labels, ends - sizes])
    before, after, label, offset = np.repeat(
        columns.T.astype(np.int32), [len(f) for f in chosen], axis=1
    )
    source, target, unit, spring = np.concatenate(chosen).T.copy()
    entering = source == _BEFORE
    start, final = np.full((2, ends[-1]), np.inf)
    start[0] = final[list(finals)] = 0
    return Graph(
        source=np.where(entering, before, source + offset),
        target=np.where(target == _AFTER, after, target + offset),
        unit=unit,
        spring=spring,
        label=np.where(entering, label, np.int32(NO_LABEL)),
        weight=entering * ENTRY_COST,
        start=start,
        final=final,
    )


def fused(graph: Graph) -> Graph:
    """The same paths, without the unlabelled nodes that only lead from one template to the next.

    A word that is spelled in phones becomes one long template, which is quicker to sweep.
    """
    source, target, move, states = (
        graph.source,
        graph.target,
        graph.spring % MOVES,
        len(graph.start),
    )
    opening = (move == 0) & (source != target)  # one such arc enters each template
    first, weight = np.zeros(states, np.int32), np.zeros(states)
    first[source[opening]], weight[source[opening]] = target[opening], graph.weight[opening]
    gone = np.bincount(source[opening], minlength=states) == 1
    gone &= np.isinf(graph.start) & np.isinf(graph.final)
    gone[source[graph.label != NO_LABEL]] = False
    # An arc from a node skips a whole template of one or two units, which is no such step.
    gone[target[(source + move != first[target]) | np.isin(source, source[opening])]] = False
    number, passing = (np.cumsum(~gone) - 1).astype(np.int32), gone[target]
    joined = graph._replace(
        source=number[source],
        target=number[np.where(passing, first[target], target)],
        weight=graph.weight + passing * weight[target],
    )
    arcs = (column[~gone[source]] for column in joined[:6])
    return Graph._make([*arcs, graph.start[~gone], graph.final[~gone]])


def loop(inventory: Inventory, entries: Iterable[int]) -> Graph:
    """Any sequence of these entries and the background."""
    return expand(inventory, [(0, 0, entry) for entry in (*entries, inventory.background)], [0])


def side_by_side(inventory: Inventory, words: Sequence[int]) -> Graph:
    """One word with background around it. Paths through `words[i]` end in state `i + 1`."""
    links = [(0, node, word) for node, word in enumerate(words, 1)]
    links += [(node, node, inventory.background) for node in range(len(words) + 1)]
    return expand(inventory, links, range(1, len(words) + 1))


def chain(inventory: Inventory, transcript: Sequence[Sequence[Sequence[int]]]) -> Graph:
    """A transcript: for each word, the sequences of entries that may spell it.

    Background may come between words. A word with no spelling is any run of the filler's phones.
    """
    links = [(node, node, inventory.background) for node in range(len(transcript) + 1)]
    nodes = len(transcript) + 1
    for index, spellings in enumerate(transcript):
        if not spellings:
            phones = (sound for sound in inventory.filler if sound != inventory.broken)
            links += [(index, to, phone) for phone in phones for to in (index, index + 1)]
        for spelling in spellings:
            path = [index, *range(nodes, nodes := nodes + len(spelling) - 1), index + 1]
            links += zip(path, path[1:], spelling, strict=False)
    return expand(inventory, links, [len(transcript)])


def all_but(
    inventory: Inventory, transcript: Sequence[Sequence[int]], entries: Sequence[int]
) -> Graph:
    """The loop over `entries`, less one transcript, given as the entries that each word may be."""
    astray = len(transcript) + 1
    links = [(node, node, inventory.background) for node in range(astray + 1)]
    for node, right in enumerate([*transcript, (), ()]):
        links += [(node, node + 1 if entry in right else astray, entry) for entry in entries]
    return expand(inventory, links, [*range(len(transcript)), astray])
