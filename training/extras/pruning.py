"""Remove whole hidden channels from the time-delay layers, by saliency or by size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from warpword.model.acoustic.architecture import Architecture
from warpword.model.errors import DataError
from warpword.model.store.modelfile import Model
from warpword.training.data.augment import Channel
from warpword.training.data.batches import Batch, Examples
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.losses import LOSSES
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective

ROUNDS = 6  # saliencies hold only for small changes, so they are measured again after each
ROUND_BATCHES, BATCH_FRAMES = 16, 1500
FEWEST_CHANNELS = 4
RETRAINING_RATE = 1.5e-3

Criterion = Literal["saliency", "magnitude"]


def multiplications(architecture: Architecture) -> int:
    """The TDNN's, for one frame."""
    a = architecture
    stem = (a.bands // 2 * 25 + a.bands // 4 * 9 * a.stem_channels) * a.stem_channels // 2
    return stem + a.width * (a.stem_channels * a.bands // 4 + 4 * sum(a.channels) + a.dimension)


def saliencies(network: Network, batches: Iterable[Batch]) -> list[Tensor]:
    """Optimal Brain Damage: half the loss's second derivative in a gain on each channel.

    That is the cost of turning the gain from 1 to 0, at a minimum. For a log likelihood, the
    Gauss-Newton form of the second derivative is estimated by the squared gradients of the clips.
    """
    objective = Objective(Lexicon(network.inventory), LOSSES["nll"], "numba")
    totals = [torch.zeros(count) for count in network.architecture.channels]
    outputs: list[Tensor] = []
    hooks = [
        layer.delay.register_forward_hook(lambda *given: outputs.append(given[2]))
        for layer in network.tdnn.residual_layers()
    ]
    for batch in batches:
        outputs.clear()
        distances, springs = network.eval()(batch.bands, batch.mask)
        loss = objective(distances, springs, batch.examples)
        lengths = [len(example.voicing) for example in batch.examples]
        gradients = torch.autograd.grad(loss, outputs)
        for total, output, gradient in zip(totals, outputs, gradients, strict=True):
            clips = (output.detach() * gradient)[batch.mask].split(lengths)
            total += torch.stack([clip.sum(0) for clip in clips]).square().sum(0) / 2
    for hook in hooks:
        hook.remove()
    return totals


def magnitudes(network: Network) -> list[Tensor]:
    """The length of each channel's weights in, times that of its weights out."""
    layers = network.tdnn.residual_layers()
    return [(one.delay.weight.norm(dim=1) * one.mix.weight.norm(dim=0)).detach() for one in layers]


def without_weakest(network: Network, scores: Sequence[Tensor], count: int) -> Network:
    """A smaller network, without the `count` channels of lowest score."""
    spared = [s.index_fill(0, s.topk(FEWEST_CHANNELS).indices, torch.inf) for s in scores]
    ranks = torch.cat(spared).argsort().argsort()
    kept = (ranks >= count).split([len(s) for s in scores])
    weights = network.state_dict()
    for number, keep in enumerate(kept):
        layer = f"tdnn.layers.{number}"
        for name in (f"{layer}.delay.weight", f"{layer}.delay.bias"):
            weights[name] = weights[name][keep]
        weights[f"{layer}.mix.weight"] = weights[f"{layer}.mix.weight"][:, keep]
    architecture = replace(network.architecture, hidden=tuple(int(keep.sum()) for keep in kept))
    smaller = Network(architecture, Lexicon(network.inventory))
    smaller.load_state_dict(weights)
    return smaller


def pruned(network: Network, examples: Examples, keep: float, by: Criterion) -> Network:
    """A network that needs at most the share `keep` of this one's multiplications."""
    architecture = network.architecture
    whole, each = multiplications(architecture), 4 * architecture.width
    spare = sum(architecture.channels) - FEWEST_CHANNELS * len(architecture.channels)
    if not (least := 1 - spare * each / whole) <= keep < 1:
        raise DataError(f"the share to keep must be at least {least + 0.005:.2f} and under 1")
    count = int(np.ceil((1 - keep) * whole / each))
    batches = examples.batches(examples.augmented(np.random.default_rng(0)), BATCH_FRAMES)
    for removed in np.array_split(range(count), ROUNDS):
        heard = islice(batches, ROUND_BATCHES)
        scores = saliencies(network, heard) if by == "saliency" else magnitudes(network)
        network = without_weakest(network, scores, len(removed))
    return network


def prune(model: Model, clips: Sequence[Clip], keep: float, by: Criterion) -> Model:
    """The model with fewer channels, judged on `clips`. It needs retraining."""
    if not np.allclose(np.linalg.norm(model.vectors, axis=1), 1, atol=1e-3):
        raise DataError("enrolled words would not survive pruning: prune first, and then enrol")
    store, network = AudioStore(), Network(model.architecture, Lexicon(model.inventory))
    network.start_from(model)
    speech = store.check([clip for clip in clips if clip.words and not clip.split])
    if not any(map(Lexicon(model.inventory).covers, (clip.words for clip in speech))):
        raise DataError("no clip holds only words of the model, to judge the channels on")
    smaller = pruned(network, Examples(speech, store, Channel(), model.architecture), keep, by)
    return replace(smaller.to_model(), calibration=model.calibration, provenance=model.provenance)
