"""The recurrence on the CPU, one clip at a time: from the first frame on, and from the last back.

Most arcs stay within a template, so a step is three shifted rows, which run in vector registers.
The same kernels work in three algebras, which differ in how they join arcs and rival paths.
"""

from collections.abc import Callable
from math import exp, log1p
from typing import NamedTuple

import numba  # noqa: F401  (uncompiled, this path would be uselessly slow)
import numpy as np

from warpword.model.dtw.compiled import compiled
from warpword.model.dtw.graph import MOVES, Graph

# The best path's energy; the free energy in nats; and probabilities, rescaled at every frame.
# Probabilities need no logarithms, so they are much quicker than nats, but they have less range.
BEST, NATS, PROBABILITIES = range(3)
NEGLIGIBLE_NATS = 36.0  # beyond double precision
TINY = 1e-250  # a probability below this is dropped, before it turns subnormal


class Steps(NamedTuple):
    """A graph's arcs in three groups, with their weights in one algebra."""

    algebra: int
    nodes: int  # they come before the states of templates
    unit: np.ndarray  # (states,) what each state of a template matches with the next frame
    within: np.ndarray  # (moves, states) for staying in a template, by the state that is left
    entries: np.ndarray  # (entries, 2) a node, and the first state of a template that it leads to
    entering: np.ndarray  # (entries,)
    exits: np.ndarray  # (exits, 3) a template's state, the node that it leads to, and the move
    leaving: np.ndarray  # (exits,)


class Trace(NamedTuple):
    """What the forward sweep leaves for the gradient."""

    matched: np.ndarray  # (frames, states) the weight of the paths that match a frame in a state
    scales: np.ndarray  # (frames,) what the probabilities were multiplied by


class Gradient(NamedTuple):
    """Where the backward sweep adds `factor` times the expected alignment and moves."""

    trace: Trace
    factor: float
    alignment: np.ndarray  # (frames, units)
    moves: np.ndarray  # (units, moves)


def forward(
    distances: np.ndarray, springs: np.ndarray, graph: Graph, temperature: float = 0.0
) -> np.ndarray:
    """Distances (frames, units) and springs (units, moves) to energies (frames + 1, states)."""
    if not temperature:
        table = _table(len(distances) + 1, 0, graph.start)
        sweep_forward(distances, steps_of(graph, springs, BEST), table, None)
        return table
    table = _table(len(distances) + 1, 0, graph.start / temperature)
    steps = steps_of(graph, springs, NATS, temperature)
    sweep_forward(distances / np.float64(temperature), steps, table, None)
    return table * temperature


def cost_to_go(springs: np.ndarray, graph: Graph) -> Callable[[np.ndarray], np.ndarray]:
    steps = steps_of(graph, springs, BEST)

    def costs(distances: np.ndarray) -> np.ndarray:
        table = _table(len(distances) + 1, -1, graph.final)
        sweep_backward(distances, steps, table, None)
        return table

    return costs


def _table(rows: int, known: int, row: np.ndarray) -> np.ndarray:
    table = np.empty((rows, len(row)))
    table[known] = row
    return table


def steps_of(graph: Graph, springs: np.ndarray, algebra: int, temperature: float = 1.0) -> Steps:
    return _steps(graph, springs.ravel(), algebra, float(temperature))


@compiled
def weight_of(nats: float, algebra: int) -> float:
    return exp(-nats) if algebra == PROBABILITIES else nats


@compiled
def _steps(graph: Graph, springs: np.ndarray, algebra: int, temperature: float) -> Steps:
    arcs, states = len(graph.source), len(graph.start)
    nodes = states
    for arc in range(arcs):  # only the states of templates can stay where they are
        if graph.source[arc] == graph.target[arc] and graph.spring[arc] % MOVES == 0:
            nodes = min(nodes, graph.source[arc])
    unit, within = np.zeros(states, np.uint32), np.full((MOVES, states), weight_of(np.inf, algebra))
    entries, entering, ins = np.empty((arcs, 2), np.uint32), np.empty(arcs), 0
    exits, leaving, outs = np.empty((arcs, 3), np.uint32), np.empty(arcs), 0
    for arc in range(arcs):
        source, target, move = graph.source[arc], graph.target[arc], graph.spring[arc] % MOVES
        if source >= nodes:
            unit[source] = graph.unit[arc]
            cost = graph.weight[arc] + springs[graph.spring[arc]]
            weight = weight_of(cost / temperature, algebra)
            if target >= nodes:
                within[move, source] = weight
            else:
                exits[outs, 0], exits[outs, 1], exits[outs, 2] = source, target, move
                leaving[outs], outs = weight, outs + 1
        elif move == 0:  # entering is the same as standing in the first state, so one arc says all
            entries[ins, 0], entries[ins, 1] = source, target
            entering[ins], ins = weight_of(graph.weight[arc] / temperature, algebra), ins + 1
    return Steps(
        algebra, nodes, unit, within, entries[:ins], entering[:ins], exits[:outs], leaving[:outs]
    )


@compiled
def _both(a: float, b: float, algebra: int) -> float:
    """One stretch of a path after another."""
    return a * b if algebra == PROBABILITIES else a + b


@compiled
def _either(a: float, b: float, algebra: int) -> float:
    """Two rival paths."""
    if algebra == PROBABILITIES:
        return a + b
    if algebra == NATS and abs(a - b) < NEGLIGIBLE_NATS:
        return min(a, b) - log1p(exp(-abs(a - b)))
    return min(a, b)


@compiled
def _chance(before: float, after: float, algebra: int) -> float:
    """The probability of the paths through a place, from their weights on each side of it."""
    if algebra == PROBABILITIES:
        return before * after
    return exp(-before - after) if before + after < NEGLIGIBLE_NATS else 0.0


@compiled
def _moves(
    total: np.ndarray, rows: tuple[np.ndarray, ...], weights: tuple[np.ndarray, ...], algebra: int
) -> None:
    """Join staying, advancing and skipping, each a row of states and the weights of that move."""
    (stayed, advanced, skipped), (stay, advance, skip) = rows, weights
    for i in range(len(total)):
        near = _either(
            _both(stayed[i], stay[i], algebra), _both(advanced[i], advance[i], algebra), algebra
        )
        total[i] = _either(near, _both(skipped[i], skip[i], algebra), algebra)


@compiled
def _match(row: np.ndarray, frame: np.ndarray, unit: np.ndarray, algebra: int) -> None:
    for s in range(len(row)):
        row[s] = _both(row[s], frame[unit[s]], algebra)


@compiled
def _sum(values: np.ndarray) -> float:
    """In four running sums, as one would have to wait for each addition to finish."""
    a = b = c = d = 0.0
    for i in range(0, len(values) - 3, 4):
        a, b, c, d = a + values[i], b + values[i + 1], c + values[i + 2], d + values[i + 3]
    for i in range(len(values) // 4 * 4, len(values)):
        a += values[i]
    return a + b + c + d


@compiled
def sweep_forward(fits: np.ndarray, steps: Steps, table: np.ndarray, trace: Trace | None) -> None:
    """Fill `table` from its first row. `fits` (frames, units) are the distances in the algebra.

    Row t is kept at t modulo the table's length, so two rows do where only the last is wanted.
    Probabilities need a `trace`.
    """
    algebra, nodes, unit, within, entries, entering, exits, leaving = steps
    here, stay, advance, skip = np.empty(len(unit)), within[0], within[1], within[2]
    for t in range(len(fits)):
        before, after = table[t % len(table)], table[(t + 1) % len(table)]
        if trace is not None:
            here = trace.matched[t]
        for s in range(len(here)):
            here[s] = before[s]
        for i in range(len(entries)):
            offer = _both(before[entries[i, 0]], entering[i], algebra)
            here[entries[i, 1]] = _either(here[entries[i, 1]], offer, algebra)
        here[:nodes] = weight_of(np.inf, algebra)
        _match(here, fits[t], unit, algebra)
        if trace is not None and algebra == PROBABILITIES:
            trace.scales[t] = scale = 1 / _sum(here)
            for s in range(len(here)):
                here[s] = here[s] * scale if here[s] * scale > TINY else 0.0
        # The first state is a node, so the first two can only be stayed in.
        for s in range(min(2, len(here))):
            after[s] = _both(here[s], stay[s], algebra)
        _moves(after[2:], (here[2:], here[1:], here), (stay[2:], advance[1:], skip), algebra)
        for i in range(len(exits)):
            offer = _both(here[exits[i, 0]], leaving[i], algebra)
            after[exits[i, 1]] = _either(after[exits[i, 1]], offer, algebra)


@compiled
def sweep_backward(
    fits: np.ndarray, steps: Steps, table: np.ndarray, gradient: Gradient | None
) -> None:
    """Fill `table` from its last row. For a `gradient`, that row must give all paths weight one."""
    algebra, _, unit, within, entries, entering, exits, leaving = steps
    stay, advance, skip = within[0], within[1], within[2]
    if gradient is not None:
        uses, exit_uses = np.zeros((MOVES + 1, len(unit))), np.zeros(len(exits))
    for t in range(len(fits) - 1, -1, -1):
        now, later = table[t % len(table)], table[(t + 1) % len(table)]
        _moves(now[:-2], (later, later[1:], later[2:]), (stay, advance, skip), algebra)
        for s in range(max(0, len(now) - 2), len(now)):  # these have fewer states ahead
            now[s] = _both(later[s], stay[s], algebra)
            if s + 1 < len(now):
                now[s] = _either(now[s], _both(later[s + 1], advance[s], algebra), algebra)
        for i in range(len(exits)):
            offer = _both(later[exits[i, 1]], leaving[i], algebra)
            now[exits[i, 0]] = _either(now[exits[i, 0]], offer, algebra)
        if gradient is not None:
            _tally(t, steps, now, later, gradient, uses, exit_uses)
        _match(now, fits[t], unit, algebra)
        for i in range(len(entries)):
            offer = _both(now[entries[i, 1]], entering[i], algebra)
            now[entries[i, 0]] = _either(now[entries[i, 0]], offer, algebra)
    if gradient is not None:
        for s in range(len(unit)):
            for move in range(MOVES):
                gradient.moves[unit[s], move] += gradient.factor * uses[move, s]
        for i in range(len(exits)):
            gradient.moves[unit[exits[i, 0]], exits[i, 2]] += gradient.factor * exit_uses[i]


@compiled
def _tally(
    t: int,
    steps: Steps,
    onward: np.ndarray,
    later: np.ndarray,
    gradient: Gradient,
    uses: np.ndarray,
    exit_uses: np.ndarray,
) -> None:
    """Count frame t's matches and moves, then rescale `onward` as the forward sweep did."""
    algebra, unit, exits = steps.algebra, steps.unit, steps.exits
    here, frame, shares = gradient.trace.matched[t], gradient.alignment[t], uses[MOVES]
    for move in range(MOVES):
        used, weights, ahead = uses[move], steps.within[move], later[move:]
        for s in range(len(ahead)):
            used[s] += _chance(here[s], _both(weights[s], ahead[s], algebra), algebra)
    for i in range(len(exits)):
        rest = _both(steps.leaving[i], later[exits[i, 1]], algebra)
        exit_uses[i] += _chance(here[exits[i, 0]], rest, algebra)
    for s in range(len(here)):
        share = _chance(here[s], onward[s], algebra)
        shares[s] = gradient.factor * share if share > 1e-18 else 0.0
    for s in range(len(here)):
        frame[unit[s]] += shares[s]
    if algebra == PROBABILITIES:
        scale = gradient.trace.scales[t]
        for s in range(len(here)):
            onward[s] = onward[s] * scale if here[s] > 0 and onward[s] > TINY else 0.0
