"""Dynamic time warping over a graph: two paths behind one interface.

`forward` returns the table of energies (frames + 1, states) whose row t holds the cost of reaching
each state after t frames. Temperature 0 takes the minimum over warps, and above it the free energy.
To resume, put the last row in the graph's `start`. `differentiable.energies` trains through it.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Literal, Protocol, cast

import numpy as np

from warpword.model.dtw.graph import Graph
from warpword.model.errors import WarpwordError

BackendName = Literal["numba", "torch"]


class Backend(Protocol):
    def forward(
        self, distances: np.ndarray, springs: np.ndarray, graph: Graph, temperature: float = 0.0
    ) -> np.ndarray: ...

    def cost_to_go(self, springs: np.ndarray, graph: Graph) -> Callable[[np.ndarray], np.ndarray]:
        """A function from distances to the table of the least cost from each place to the end."""


def backend(name: BackendName) -> Backend:
    if name not in ("numba", "torch"):
        raise WarpwordError("dtw must be numba or torch")
    try:
        return cast(Backend, import_module(f"{__name__}.{name}_path"))
    except ImportError as error:
        raise WarpwordError(f"dtw={name} needs the {name} package: {error}") from None
