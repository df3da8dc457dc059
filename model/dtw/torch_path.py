"""The reference recurrence: any device, the whole batch at once, differentiated by autograd."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from warpword.model.dtw.graph import Graph


def soft_minimum(values: Tensor, groups: Tensor, count: int, temperature: float) -> Tensor:
    """The free energy of each group's values; infinite for none, and never NaN."""
    lowest = values.new_full((count,), torch.inf).scatter_reduce(0, groups, values, "amin")
    reached = lowest.isfinite()
    if temperature > 0:
        shift = torch.where(reached, lowest, 0).detach()
        shares = ((shift[groups] - values) / temperature).exp()
        totals = values.new_zeros(count).index_add(0, groups, shares)
        lowest = shift - temperature * torch.where(reached, totals, 1).log()
    return torch.where(reached, lowest, torch.inf)


def rows(
    distances: Tensor,
    lengths: Sequence[int],
    springs: Tensor,
    graphs: Sequence[Graph],
    temperature: float,
) -> Iterator[Tensor]:
    """Each row of the table, over the states of all graphs; a finished clip keeps its last row."""

    def joined(columns: Sequence[np.ndarray]) -> Tensor:
        return torch.as_tensor(np.concatenate(columns), device=distances.device)

    source, target, unit, spring, _, weight, row, _ = map(joined, zip(*graphs, strict=True))
    states, arcs = [len(graph.start) for graph in graphs], [len(graph.unit) for graph in graphs]
    offset = joined([np.repeat(np.cumsum(states) - states, arcs)])
    first_frame = joined([np.repeat(np.cumsum(lengths) - lengths, arcs)])
    state_length = joined([np.repeat(lengths, states)])
    source, target, cost = source + offset, target + offset, weight + springs.flatten()[spring]
    yield row
    for t in range(max(lengths)):
        frame = (first_frame + t).clamp(max=len(distances) - 1)
        offers = row[source] + cost + distances[frame, unit]
        after = soft_minimum(offers, target, len(row), temperature)
        yield (row := torch.where(t < state_length, after, row))


def forward(
    distances: np.ndarray, springs: np.ndarray, graph: Graph, temperature: float = 0.0
) -> np.ndarray:
    """Distances (frames, units) and springs (units, moves) to energies (frames + 1, states)."""
    table = rows(
        torch.tensor(distances), [len(distances)], torch.tensor(springs), [graph], temperature
    )
    return torch.stack(list(table)).numpy()


def cost_to_go(springs: np.ndarray, graph: Graph) -> Callable[[np.ndarray], np.ndarray]:
    back = graph._replace(
        source=graph.target, target=graph.source, start=graph.final, final=graph.start
    )
    return lambda distances: forward(distances[::-1].copy(), springs, back)[::-1].copy()
