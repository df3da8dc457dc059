"""The contrastive objective: the transcript's energy minus the energy of everything else."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpword.model import graph
from warpword.model.dtw import BackendName
from warpword.model.dtw.differentiable import energies
from warpword.training.batches import Example
from warpword.training.lexicon import Lexicon, Spellings

# Both are right minus all; they differ in how the warps and readings are combined.
LOSS_TEMPERATURES = {"nll": 1.0, "perceptron": 0.0}
VOICING_COST = 1.5  # a frame, for background on loud speech or speech on silence


class Contrast(NamedTuple):
    """Transcripts spelled one way, against the loop over everything spelled that way."""

    spell: Callable[[str], Spellings]
    loop: graph.Graph
    weight: float
    other_weight: float  # for clips that hold words outside the vocabulary


class Objective:
    def __init__(self, lexicon: Lexicon, loss: str, dtw: BackendName) -> None:
        self.lexicon, self.temperature, self.dtw = lexicon, LOSS_TEMPERATURES[loss], dtw
        inventory = lexicon.inventory
        words, filler = range(len(inventory.words)), inventory.filler
        self.contrasts = [
            Contrast(lexicon.spellings, graph.loop(inventory, [*words, *filler]), 1.0, 1.0)
        ]
        if filler:
            self.contrasts += [
                # The best word must be right even where the filler beats it.
                Contrast(lexicon.spellings, graph.loop(inventory, words), 1.0, 0.0),
                # Words also teach their sounds, which keeps the features general.
                Contrast(lexicon.sounds, graph.loop(inventory, filler), 0.5, 0.0),
            ]
        self.is_background = torch.zeros(inventory.unit_count, dtype=torch.bool)
        self.is_background[list(inventory.units[inventory.background])] = True

    def __call__(self, distances: Tensor, springs: Tensor, examples: Sequence[Example]) -> Tensor:
        """The summed loss of examples whose distances (frames, units) lie end to end."""
        lengths = np.array([len(example.voicing) for example in examples])
        voicing = torch.from_numpy(np.concatenate([e.voicing for e in examples]))[:, None]
        # Left alone, the background swallows most of each word, and word times mean nothing.
        misplaced = torch.where(self.is_background, voicing > 0, voicing < 0)
        anchors = VOICING_COST * misplaced.to(distances.device)
        covered = np.array([self.lexicon.covers(example.words) for example in examples])
        total = distances.new_zeros(())
        for spell, loop, weight, other_weight in self.contrasts:
            weights = np.where(covered, weight, other_weight)
            (chosen,) = weights.nonzero()
            if not len(chosen):
                continue
            rows = torch.from_numpy(np.repeat(weights > 0, lengths).nonzero()[0])
            chains = [
                graph.chain(self.lexicon.inventory, [spell(word) for word in examples[i].words])
                for i in chosen
            ]
            heard = distances.index_select(0, rows.to(distances.device))
            right, anything = (
                energies(
                    costs,
                    lengths[chosen].tolist(),
                    springs,
                    graphs,
                    temperature=self.temperature,
                    dtw=self.dtw,
                )
                for costs, graphs in (
                    (heard + anchors[rows], chains),
                    (heard, [loop] * len(chains)),
                )
            )
            gaps = torch.where(right.isfinite(), right - anything, 0)
            total = total + gaps @ torch.as_tensor(weights[chosen], device=gaps.device)
        return total
