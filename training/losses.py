"""The contrastive objective: the transcript's energy minus the energy of everything else."""

from collections.abc import Callable, Sequence
from functools import partial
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
MARGIN = 0.35  # a frame
PHRASE_WORDS = 3
WORDS, PHRASE, SENTENCE = range(3)  # with no other words, a few, or more
MAIN_WEIGHTS, WORD_WEIGHTS, SOUND_WEIGHTS = (2.0, 1.7, 0.6), (1.0, 0, 0), (0.2, 0, 0)


class Contrast(NamedTuple):
    """Transcripts spelled one way, against the loop over everything spelled that way."""

    spell: Callable[[str], Spellings]
    loop: graph.Graph
    weights: tuple[float, float, float]  # of vocabulary words, other phrases and sentences


class Objective:
    def __init__(
        self, lexicon: Lexicon, loss: str, dtw: BackendName, spare_filler: bool = False
    ) -> None:
        """`spare_filler` leaves the balance between the words and the filler as it is."""
        self.lexicon, self.temperature, self.dtw = lexicon, LOSS_TEMPERATURES[loss], dtw
        inventory = lexicon.inventory
        words, filler = range(len(inventory.words)), inventory.filler
        everything = graph.loop(inventory, [*words, *filler])
        self.contrasts = [Contrast(lexicon.spellings, everything, MAIN_WEIGHTS)] * (
            not spare_filler
        )
        if filler:
            self.contrasts += [
                # The best word must be right even where the filler beats it.
                Contrast(lexicon.spellings, graph.loop(inventory, words), WORD_WEIGHTS),
                # Words also teach their sounds, which keeps the features general.
                Contrast(lexicon.sounds, graph.loop(inventory, filler), SOUND_WEIGHTS),
            ]
        self.entry = np.repeat(range(len(inventory.units)), [len(u) for u in inventory.units])
        self.is_background = torch.from_numpy(self.entry == inventory.background)

    def _head_starts(self, words: Sequence[str]) -> np.ndarray:
        """For each unit, a discount if it is surely wrong, so that the truth wins by a margin."""
        inventory, kind = self.lexicon.inventory, self._kind(words)
        wrong = np.zeros(len(inventory.units), np.float32)
        wrong[: inventory.background] = kind != SENTENCE
        wrong[list(inventory.filler)] = kind == WORDS
        for word in words:
            for entry, *_ in self.lexicon.spellings(word):
                if entry < inventory.background:
                    wrong[inventory.entries(inventory.digits[entry]) or entry] = 0
        return MARGIN * wrong[self.entry]

    def _kind(self, words: Sequence[str]) -> int:
        others = sum(not self.lexicon.entries(word) for word in words)
        return WORDS if not others else PHRASE if others <= PHRASE_WORDS else SENTENCE

    def __call__(self, distances: Tensor, springs: Tensor, examples: Sequence[Example]) -> Tensor:
        """The summed loss of examples whose distances (frames, units) lie end to end."""
        device, lengths = distances.device, np.array([len(e.voicing) for e in examples])
        kinds = np.array([self._kind(example.words) for example in examples])
        voicing = torch.from_numpy(np.concatenate([e.voicing for e in examples]))[:, None]
        # Left alone, the background swallows most of each word, and word times mean nothing.
        anchors = VOICING_COST * torch.where(self.is_background, voicing > 0, voicing < 0).to(
            device
        )
        head_starts = np.repeat([self._head_starts(e.words) for e in examples], lengths, axis=0)
        distances = distances - torch.from_numpy(head_starts).to(device)
        total = distances.new_zeros(())
        for spell, loop, by_kind in self.contrasts:
            weights = np.take(by_kind, kinds)
            chosen = weights.nonzero()[0].tolist()
            if not chosen:
                continue
            rows = torch.from_numpy(np.repeat(weights > 0, lengths).nonzero()[0]).to(device)
            heard = distances.index_select(0, rows)
            transcripts = ([spell(word) for word in examples[i].words] for i in chosen)
            chains = [graph.chain(self.lexicon.inventory, words) for words in transcripts]
            energy = partial(energies, temperature=self.temperature, dtw=self.dtw)
            right = energy(heard + anchors[rows], lengths[chosen].tolist(), springs, chains)
            anything = energy(heard, lengths[chosen].tolist(), springs, [loop] * len(chains))
            gaps = torch.where(right.isfinite(), right - anything, 0)
            total = total + gaps @ torch.as_tensor(weights[chosen], device=device)
        return total
