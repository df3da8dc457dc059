"""Greedy layer-wise pre-training of the TDNN on unlabelled audio, as a deep belief network."""

import copy
import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from warpword.model.acoustic.architecture import Architecture
from warpword.model.acoustic.filterbank import Filterbank
from warpword.model.acoustic.tdnn import TDNN, flattened
from warpword.model.audio.load import RATE_HZ
from warpword.model.errors import DataError
from warpword.model.store.modelfile import UNTRAINED, save_model
from warpword.training.data.augment import excerpt
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip
from warpword.training.extras.rbm import RBM
from warpword.training.fit.lexicon import Lexicon, new_inventory
from warpword.training.fit.network import Network

STEPS = 300  # for each layer
BATCH_SECONDS = 6
LEARNING_RATE = 1e-2
BAND_DEVIATION = 0.5
FEEDBACK = 0.05  # how much of its reconstruction a residual layer adds to the frame
SAMPLING_STEPS = 60

log = logging.getLogger(__name__)


def _received(tdnn: TDNN, receiver: nn.Module, bands: Tensor) -> Tensor:
    inputs: list[Tensor] = []
    with receiver.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
        tdnn(bands)
    return inputs[0]


def _fit(rbm: RBM, weights: nn.Module, data: Iterator[Tensor], steps: int) -> None:
    optimiser = torch.optim.AdamW([rbm.bias, *weights.parameters()], LEARNING_RATE, (0.5, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for visible in islice(data, steps):
        optimiser.zero_grad()
        rbm.contrastive_divergence(visible).backward()
        optimiser.step()
        schedule.step()


def train_stack(tdnn: TDNN, bands: Iterator[Tensor], steps: int = STEPS) -> list[RBM]:
    """Train an RBM on what each layer receives, lowest first, and give the layer its weights."""
    stack: list[RBM] = []

    def grow(
        module: nn.Conv2d | nn.Linear,
        below: nn.Module | None = None,
        arrange: Callable[[Tensor], Tensor] = torch.as_tensor,
    ) -> None:
        """The visible units are what `below` gives, and `arrange` lays them out for `module`."""

        @torch.no_grad()
        def visible(heard: Tensor) -> Tensor:
            if below is None:
                return _received(tdnn, module, heard)
            return below(_received(tdnn, below, heard)).clamp(0, 1).bernoulli()

        def up(values: Tensor) -> Tensor:
            return own(arrange(values))

        log.info("layer %d of %d", len(stack) + 1, 3 + len(tdnn.layers))
        own, mean = copy.deepcopy(module), visible(next(bands)).mean(-2, keepdim=True)
        stack.append(RBM(up, mean.logit(0.01)) if below else RBM(up, mean, BAND_DEVIATION))
        _fit(stack[-1], own, map(visible, bands), steps)
        # The TDNN's units are rectified: relu(x / 4 + 1 / 2) follows the sigmoid until that bends.
        assert own.bias is not None
        module.load_state_dict({"weight": own.weight / 4, "bias": own.bias / 4 + 0.5})

    tdnn.eval()
    grow(tdnn.stem)
    grow(tdnn.stem_mix, tdnn.stem)
    grow(tdnn.project, tdnn.stem_mix, flattened)
    for layer in tdnn.residual_layers():
        # Normalised frames keep their usual size, so that they stay the third RBM's probabilities.
        frames = _received(tdnn, layer, next(bands))
        nn.init.constant_(layer.norm.weight, frames.std(1).mean().item())
        nn.init.constant_(layer.norm.bias, frames.mean().item())
        grow(layer.delay, layer.norm, layer.splice)
        centre = layer.delay.weight.chunk(3, 1)[1]
        layer.mix.load_state_dict({"weight": FEEDBACK * centre.T, "bias": 0 * layer.mix.bias})
    tdnn.train()
    return stack


@torch.no_grad()
def sample(stack: Sequence[RBM], start: Tensor) -> Tensor:
    """Filterbank frames (bands, hops) that the stack dreams, in a Gibbs chain begun at `start`.

    The chain runs in the first time-delay RBM. Those above it model the residual stream, which no
    lower RBM can turn back into frames.
    """
    layers = [start.T[None, None]]
    for rbm in stack[:3]:
        layers.append(rbm.up(layers[-1]).sigmoid())
    values = stack[3].gibbs(layers.pop(), SAMPLING_STEPS)
    for rbm in reversed(stack[:3]):
        values = rbm.down(values, layers.pop())
    return values[0, 0].T


def excerpts(
    clips: Sequence[Clip], store: AudioStore, architecture: Architecture, seed: int
) -> Iterator[Tensor]:
    """Without end, the filterbank frames (bands, hops) of a few random seconds of the clips."""
    rng, filterbank = np.random.default_rng(seed), Filterbank(architecture)
    seconds = np.array([store.seconds[clip.path] for clip in clips])
    while True:
        chosen = rng.choice(len(clips), BATCH_SECONDS, p=seconds / seconds.sum())
        parts = [excerpt(rng, store.halves(clips[i].path), RATE_HZ) for i in chosen]
        yield torch.from_numpy(np.concatenate(list(map(filterbank, parts)))).T


def pretrain(clips: Sequence[Clip], out: Path, steps: int = STEPS, seed: int = 0) -> None:
    """Write a model for `train --init`. It knows no words."""
    if not clips:
        raise DataError("found no audio to pre-train on")
    torch.manual_seed(seed)
    store, architecture = AudioStore(), Architecture()
    network = Network(architecture, Lexicon(new_inventory({UNTRAINED: ""}, filler=False)))
    train_stack(network.tdnn, excerpts(store.check(clips), store, architecture, seed), steps)
    save_model(network.to_model(), out)
    log.info("wrote %s; fine-tune it with train --init", out)
