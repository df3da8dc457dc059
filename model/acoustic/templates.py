"""Distances between feature frames and template units."""

import torch
from torch import Tensor


def unit_distances(features: Tensor, vectors: Tensor, scale: float) -> Tensor:
    """Scaled cosine distances (frames, units), where the rows are of unit length.

    Exported with the network, because numpy's BLAS would start threads of its own for each clip.
    """
    return torch.addmm(features.new_full((1,), scale), features, vectors.T, alpha=-scale)
