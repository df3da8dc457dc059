"""The numba path's free energies as a torch function."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpword.model.dtw import numba_path
from warpword.model.dtw.graph import Graph
from warpword.model.dtw.numba_path import NATS, NEGLIGIBLE_NATS, PROBABILITIES, Steps, Trace


class _Sweep(NamedTuple):
    """A clip's forward sweep through a graph."""

    nats: float
    fits: np.ndarray
    steps: Steps
    trace: Trace
    ends: np.ndarray  # (states,) the final weights, scaled so that all paths together weigh one


def _swept(fits: np.ndarray, steps: Steps, start: np.ndarray) -> tuple[np.ndarray, Trace]:
    table = np.empty((2, len(start)))
    table[0], trace = start, Trace(np.empty((len(fits), len(start))), np.empty(len(fits)))
    numba_path.sweep_forward(fits, steps, table, trace)
    return table[len(fits) % 2], trace


class _Probable:
    """A graph in probabilities. Its start and final costs are 0 or infinite."""

    def __init__(self, graph: Graph, springs: np.ndarray, temperature: float) -> None:
        self.steps = numba_path.steps_of(graph, springs, PROBABILITIES, temperature)
        self.start, self.final = graph.start == 0, 1.0 * (graph.final == 0)

    def sweep(self, fits: np.ndarray) -> _Sweep | None:
        """None if no path is left at the end, which may only be for want of range."""
        row, trace = _swept(fits, self.steps, self.start)
        if not (total := row @ self.final) > 0:
            return None
        nats = np.log(trace.scales).sum() - np.log(total)
        return _Sweep(nats, fits, self.steps, trace, self.final / total)


def _in_nats(
    distances: np.ndarray, springs: np.ndarray, graph: Graph, temperature: float
) -> _Sweep:
    fits = distances / np.float64(temperature)
    steps = numba_path.steps_of(graph, springs, NATS, temperature)
    row, trace = _swept(fits, steps, graph.start)
    nats = -np.logaddexp.reduce(-row[graph.final == 0])
    return _Sweep(nats, fits, steps, trace, graph.final - (nats if nats < np.inf else 0))


class Energies(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        distances: Tensor,
        springs: Tensor,
        spans: Sequence[slice],
        graphs: Sequence[Graph],
        temperature: float,
    ) -> Tensor:
        heard, costs = distances.detach().contiguous(), springs.detach().numpy()
        sweeps: list[_Sweep | None] = [None] * len(graphs)
        if max(map(abs, heard.aminmax())) < NEGLIGIBLE_NATS * temperature:
            fits = (heard * (-1 / temperature)).exp_().numpy()
            distinct = {id(graph): graph for graph in graphs}
            ready = {key: _Probable(graph, costs, temperature) for key, graph in distinct.items()}
            sweeps = [ready[id(g)].sweep(fits[span]) for span, g in zip(spans, graphs, strict=True)]
        ctx.spans, ctx.sweeps = spans, [
            sweep or _in_nats(heard.numpy()[span], costs, graph, temperature)
            for sweep, span, graph in zip(sweeps, spans, graphs, strict=True)
        ]  # fmt: skip
        ctx.save_for_backward(distances, springs)
        return temperature * torch.tensor([sweep.nats for sweep in ctx.sweeps], dtype=torch.float64)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        totals = [tensor.new_zeros(tensor.shape) for tensor in ctx.saved_tensors]
        alignments, moves = (total.numpy() for total in totals)
        for sweep, span, factor in zip(ctx.sweeps, ctx.spans, gradient.tolist(), strict=True):
            if factor:
                table = np.empty((2, len(sweep.ends)))
                table[len(sweep.fits) % 2] = sweep.ends
                added = numba_path.Gradient(sweep.trace, factor, alignments[span], moves)
                numba_path.sweep_backward(sweep.fits, sweep.steps, table, added)
        return *totals, None, None, None
