"""Energies of a batch as a torch function, on either path."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from warpword.model.dtw import BackendName, torch_path
from warpword.model.dtw.graph import Graph

# The minimum has no gradient at a tie. Just above zero, paths that tie share it evenly.
COLDEST = 1e-5


def energies(
    distances: Tensor,
    lengths: Sequence[int],
    springs: Tensor,
    graphs: Sequence[Graph],
    *,
    temperature: float,
    dtw: BackendName = "numba",
    clips: Sequence[int] | None = None,
) -> Tensor:
    """The energy of a clip in each graph, (graphs,); infinite where it has no path.

    `distances` is (frames, units) with the clips end to end, so unequal lengths need no padding.
    `clips` says which clip each graph is for. By default each clip has one graph, in order.
    """
    ends = np.cumsum(lengths).tolist()
    chosen = range(len(lengths)) if clips is None else clips
    spans = [slice(ends[clip] - lengths[clip], ends[clip]) for clip in chosen]
    temperature = max(temperature, COLDEST)
    if dtw == "numba":
        from warpword.model.dtw.numba_gradient import Energies

        result = Energies.apply(distances.cpu(), springs.cpu(), spans, graphs, temperature)
        return result.to(distances.device)
    heard, lengths = torch.cat([distances[span] for span in spans]), [lengths[c] for c in chosen]
    (row,) = deque(torch_path.rows(heard, lengths, springs, graphs, temperature), maxlen=1)
    return _finish(row, graphs, temperature)


def _finish(row: Tensor, graphs: Sequence[Graph], temperature: float) -> Tensor:
    final = np.concatenate([graph.final for graph in graphs])
    clip = np.repeat(np.arange(len(graphs)), [len(graph.final) for graph in graphs])
    ends = row + torch.as_tensor(final, device=row.device)
    groups = torch.as_tensor(clip, device=row.device)
    return torch_path.soft_minimum(ends, groups, len(graphs), temperature)
