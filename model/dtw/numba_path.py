"""The recurrence and its gradient on the CPU, one clip at a time."""

import numba  # noqa: F401  (uncompiled, this path would be uselessly slow)
import numpy as np

from warpword.model.compiled import compiled
from warpword.model.graph import Graph


def forward(
    distances: np.ndarray, springs: np.ndarray, graph: Graph, temperature: float = 0.0
) -> np.ndarray:
    """Distances (frames, units) and springs (units, moves) to energies (frames + 1, states)."""
    return _forward(distances, *_arcs(springs, graph), graph.start, float(temperature))


def backward(
    distances: np.ndarray,
    springs: np.ndarray,
    graph: Graph,
    temperature: float,
    table: np.ndarray,
    last_row_gradient: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Gradients to the distances and the springs: the expected alignment and moves."""
    alignment, uses = _backward(
        distances, *_arcs(springs, graph), table, last_row_gradient, float(temperature)
    )
    return alignment, np.bincount(graph.spring, uses, springs.size).reshape(springs.shape)


def _arcs(
    springs: np.ndarray, graph: Graph
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Unsigned indices spare numba a test for negative ones at every access.
    source, target, unit = (column.view(np.uint32) for column in graph[:3])
    return source, target, unit, graph.weight + springs.take(graph.spring)


@compiled
def _forward(
    distances: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    unit: np.ndarray,
    cost: np.ndarray,
    start: np.ndarray,
    temperature: float,
) -> np.ndarray:
    table = np.full((len(distances) + 1, len(start)), np.inf)
    table[0] = start
    offers, totals = np.empty(len(source)), np.empty(len(start))
    negligible = -temperature * np.log(np.finfo(distances.dtype).eps)
    for t in range(len(distances)):
        before, after, frame = table[t], table[t + 1], distances[t]
        for arc in range(len(source)):
            offers[arc] = before[source[arc]] + cost[arc] + frame[unit[arc]]
            after[target[arc]] = min(after[target[arc]], offers[arc])
        if temperature > 0:
            totals[:] = 0
            for arc in range(len(source)):
                excess = offers[arc] - after[target[arc]]
                if excess == 0:
                    totals[target[arc]] += 1
                elif excess < negligible:
                    totals[target[arc]] += np.exp(-excess / temperature)
            for state in range(len(start)):
                if totals[state] > 1:
                    after[state] -= temperature * np.log(totals[state])
    return table


@compiled
def _backward(
    distances: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    unit: np.ndarray,
    cost: np.ndarray,
    table: np.ndarray,
    last_row_gradient: np.ndarray,
    temperature: float,
) -> tuple[np.ndarray, np.ndarray]:
    alignment, uses = np.zeros_like(distances), np.zeros(len(source))
    later, earlier = last_row_gradient.copy(), np.empty_like(last_row_gradient)
    arcs, shares = np.empty(len(source), np.uint32), np.empty(len(source))
    totals, negligible = np.empty_like(later), np.finfo(distances.dtype).eps
    for t in range(len(distances) - 1, -1, -1):
        totals[:] = 0
        count = 0
        for arc in range(len(source)):
            if later[target[arc]] > negligible:
                offer = table[t, source[arc]] + cost[arc] + distances[t, unit[arc]]
                excess = offer - table[t + 1, target[arc]]
                # At temperature 0, tied arcs share equally.
                share = np.exp(-excess / temperature) if temperature > 0 else 1.0 * (excess == 0)
                arcs[count], shares[count] = arc, share
                totals[target[arc]] += share
                count += 1
        earlier[:] = 0
        for i in range(count):
            taken = arcs[i]
            flow = later[target[taken]] * shares[i] / totals[target[taken]]
            earlier[source[taken]] += flow
            alignment[t, unit[taken]] += flow
            uses[taken] += flow
        later, earlier = earlier, later
    return alignment, uses
