"""Keep a model's ear for other speech while it is retrained on its own words alone.

Such data would teach that everything is a word. So the model also hears the data scrambled into
nonsense, and must hear in it what the original model does.
"""

import torch
from torch import Tensor
from torch.nn import functional

from warpword.model.store.modelfile import Model
from warpword.training.data.batches import Batch
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network

PIECE_HOPS = (6, 32)
BAND_SHIFT = 3
TEMPERATURE = 2.0
WEIGHT = 10.0


def scrambled(bands: Tensor) -> Tensor:
    """Frames (bands, hops) in shuffled pieces, some backwards, with their formants moved."""
    count, hops = bands.shape
    cuts = torch.randint(*PIECE_HOPS, (hops // PIECE_HOPS[0],)).cumsum(0)
    pieces = bands.tensor_split(cuts[cuts < hops], 1)

    def altered(piece: Tensor) -> Tensor:
        shift = torch.randn(()) * BAND_SHIFT * torch.linspace(0, torch.pi, count).sin()
        piece = piece[(torch.arange(count) + shift).round().long().clamp(0, count - 1)]
        return piece.flip(1) if torch.rand(()) < 0.3 else piece

    return torch.cat([altered(pieces[i]) for i in torch.randperm(len(pieces)).tolist()], 1)


class Rehearsal:
    def __init__(self, original: Model, device: str) -> None:
        self.teacher, self.device = (
            Network(original.architecture, Lexicon(original.inventory)),
            device,
        )
        self.teacher.start_from(original)
        self.teacher.to(device).eval().requires_grad_(False)

    def __call__(self, network: Network, batch: Batch) -> Tensor:
        """The summed divergence between the two models' beliefs about each frame's unit."""
        heard = scrambled(batch.bands).to(self.device), torch.ones_like(batch.mask).to(self.device)
        own, wanted = (
            (-net(*heard)[0] / TEMPERATURE).log_softmax(1) for net in (network, self.teacher)
        )
        return WEIGHT * functional.kl_div(own, wanted, reduction="sum", log_target=True)
