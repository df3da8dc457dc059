"""The trainable model, and its way into and out of a model file."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from warpword.model.acoustic.architecture import Architecture
from warpword.model.acoustic.tdnn import TDNN
from warpword.model.acoustic.templates import unit_distances
from warpword.model.dtw.graph import MOVES
from warpword.model.store.modelfile import Model
from warpword.training.fit.export import export
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.optimiser import quickest_dtype


class Network(nn.Module):
    """The TDNN with its templates and springs.

    A word's unit is learned as an offset from the unit of the sound it begins as, so that a word
    with few recordings gains from every sentence that holds its sounds.

    Enrolment makes units whose vectors are not of unit length, and whose springs hold a cost for
    every frame. Such a unit keeps its size and its surcharge, so that it starts as it was.
    """

    ties: Tensor
    sizes: Tensor
    surcharges: Tensor

    def __init__(self, architecture: Architecture, lexicon: Lexicon) -> None:
        super().__init__()
        self.architecture, self.inventory = architecture, lexicon.inventory
        units = self.inventory.unit_count
        self.tdnn = TDNN(architecture)
        self.register_buffer("ties", torch.from_numpy(lexicon.ties()), persistent=False)
        self.register_buffer("sizes", torch.ones(units, 1))
        self.register_buffer("surcharges", torch.zeros(units, 1))
        self.offsets = nn.Parameter(0.1 * torch.randn(units, architecture.dimension))
        self.stiffness = nn.Parameter(torch.zeros(units, MOVES))

    def _tied(self, vectors: Tensor) -> Tensor:
        return vectors[self.ties] * (self.ties >= 0)[:, None]

    def vectors(self) -> Tensor:
        return self.sizes * functional.normalize(self.offsets + self._tied(self.offsets), dim=1)

    def springs(self) -> Tensor:
        return self.surcharges - self.stiffness.log_softmax(1)

    def forward(self, bands: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Packed filterbank frames to distances (frames, units), and the springs."""
        dtype = quickest_dtype(bands) if self.training else bands.dtype
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
            features = self.tdnn(bands, mask[:, None].to(dtype))
        distances = unit_distances(features[mask], self.vectors(), self.architecture.scale)
        return distances, self.springs()

    @torch.no_grad()
    def start_from(self, model: Model) -> None:
        """Take a model's TDNN, and its templates for every entry that both have."""
        self.tdnn.load_state_dict({name: torch.tensor(w) for name, w in model.weights.items()})
        old, new = model.inventory, self.inventory
        known = {name: entry for entry, name in enumerate(old.names)}
        vectors = self.vectors()
        for entry, name in enumerate(new.names):
            if name in known and old.lengths[known[name]] == new.lengths[entry]:
                units, old_units = list(new.units[entry]), old.units[known[name]]
                vectors[units] = torch.from_numpy(model.vectors[old_units])
                self.stiffness[units] = -torch.from_numpy(model.springs[old_units])
                self.surcharges[units] = -self.stiffness[units].logsumexp(1, keepdim=True)
        self.sizes.copy_(vectors.norm(dim=1, keepdim=True))
        vectors = functional.normalize(vectors, dim=1)
        self.offsets.copy_(vectors - self._tied(vectors))

    @torch.no_grad()
    def to_model(self) -> Model:
        # Rounding to half precision costs no accuracy, and nearly halves the file.
        tdnn = copy.deepcopy(self.tdnn).cpu().half()
        weights = {name: weight.numpy().copy() for name, weight in tdnn.state_dict().items()}
        return Model(
            architecture=self.architecture,
            inventory=self.inventory,
            network=export(self.architecture, tdnn.float()),
            weights=weights,
            vectors=self.vectors().cpu().numpy(),
            springs=self.springs().cpu().numpy(),
            centre=np.zeros(self.architecture.dimension, np.float32),
            covariance=np.eye(self.architecture.dimension, dtype=np.float32),
        )
