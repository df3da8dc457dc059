"""Average a few examples of a word into one template.

Features are whitened, so that what all speech shares counts for nothing, then aligned and
averaged. A position's cost for a frame is what the trained units would charge for that sound, less
a reward for resembling the examples. It is linear in the features, so it is stored as one more
vector, and competes with the trained words and the filler in the same search.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from warpword.model.decoding.decoder import Decoder
from warpword.model.decoding.search import best_warp
from warpword.model.dtw import graph
from warpword.model.dtw.inventory import Inventory
from warpword.model.enrolment.entries import Template, is_trained
from warpword.model.enrolment.examples import Speech

POSITIONS_PER_FRAME = 0.6
LENGTH_RANGE = (4, 150)
ROUNDS = 2
SPRINGS = -np.log([0.4, 0.4, 0.2], dtype=np.float32)  # stay, advance, skip
SHRINKAGE = 0.03  # of the covariance towards a sphere
SHARPNESS = 2.0  # in picking the trained units that stand for a sound
REWARD = 3.5  # a frame, for a cosine of 1
BREAK_EVEN = 0.7  # the cosine at which a frame costs what its nearest trained unit does
COPIES_MARGIN = 0.02  # added to that, as copies bring other words nearer too
SHARED_VARIANCE = 0.6  # of an example's features, that other examples of the word share
DEFERENCE = 130.0  # scales the further cost of sounding like a trained word; see `_deference`


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


def _pooled(frames: np.ndarray, positions: np.ndarray, length: int) -> np.ndarray:
    """The mean frame at each position; a skipped position takes the next frame."""
    if not len(positions):
        positions = np.arange(len(frames)) * length // len(frames)
    first = np.searchsorted(positions, np.arange(length)).clip(max=len(frames) - 1)
    counts = np.diff(first, append=len(frames)).clip(min=1)
    return np.add.reduceat(frames, first) / counts[:, None]


def _deference(shares: np.ndarray) -> np.ndarray:
    """A cost for each position, from the share (positions, rivals) that trained words have in it.

    The reward would let "tree" take nearly every "three", as it is paid for the sounds that they
    have in common. So those sounds cost more, and steeply so as they make up more of the word.
    """
    return DEFERENCE * shares[:, shares.mean(0).argmax()] * shares.mean(0).max() ** 2


class Averager:
    def __init__(self, decoder: Decoder) -> None:
        model = decoder.model
        self.backend, self.scale, self.centre = (
            decoder.backend,
            model.architecture.scale,
            model.centre,
        )
        self.trained = np.unique(model.vectors[is_trained(model.vectors)], axis=0)
        variances, axes = np.linalg.eigh(model.covariance)
        spread = variances.clip(min=0) + SHRINKAGE * variances.mean()
        self.whitening = axes / np.sqrt(spread * (variances / spread).sum())

    def _whitened(self, features: np.ndarray) -> np.ndarray:
        return _unit((features - self.centre) @ self.whitening).astype(np.float32)

    def align(self, examples: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Warp examples (frames, dimension) to one length; return each frame's position."""
        length = self._length(examples)
        alone = Inventory(("",), ("",), (), ((length,), (1,)))
        network, springs = graph.expand(alone, [(0, 1, 0)], [1]), np.tile(SPRINGS, (length, 1))
        white, warps = list(map(self._whitened, examples)), [np.zeros(0, int)] * len(examples)
        for _ in range(ROUNDS):
            mean = _unit(np.sum(list(map(_pooled, white, warps, repeat(length))), 0))
            costs = ((REWARD * (1 - w @ mean.T)).astype(np.float32) for w in white)
            warps = [best_warp(cost, springs, network, self.backend) for cost in costs]
        return warps

    def _length(self, examples: Sequence[np.ndarray]) -> int:
        typical = np.median([len(example) for example in examples])
        return int(np.clip(POSITIONS_PER_FRAME * typical, *LENGTH_RANGE))

    def average(
        self, group: Sequence[Speech], rivals: Sequence[np.ndarray] = ()
    ) -> tuple[Template, np.ndarray]:
        """The template, and each example's mean cosine with the average of the others.

        `rivals` are the vectors of each trained word that it must not take the place of.
        """
        examples = [one.features for one in group] + [c for one in group for c in one.copies]
        length, rows = self._length(examples), []
        owners = np.zeros((len(self.trained), max(1, len(rivals))), np.float32)
        for column, vectors in enumerate(rivals):
            owners[(vectors @ self.trained.T).argmax(1), column] = 1
        for features, warp in zip(examples, self.align(examples), strict=True):
            nearness = self.scale * features @ self.trained.T
            nearest = nearness.max(1, keepdims=True)
            shares = np.exp(SHARPNESS * (nearness - nearest))
            shares /= shares.sum(1, keepdims=True)
            parts = self._whitened(features), shares @ self.trained, features, nearest
            rows.append(_pooled(np.hstack([*parts, shares @ owners]), warp, length))
        ends = np.cumsum([part.shape[1] for part in parts])
        white, sounds, features, nearest, owned = np.split(np.array(rows), ends, axis=2)
        recorded = white[: len(group)]
        likeness = (_unit(recorded) * _unit(recorded.sum(0) - recorded)).sum(2).mean(1)

        # The mean of few examples is noisy, which lowers every cosine with it by this factor.
        noise = np.sqrt(1 + (1 / SHARED_VARIANCE - 1) / len(group))
        reward = REWARD * noise * _unit(white.mean(0)) @ self.whitening.T
        sound = sounds.mean(0)
        offset = self.scale * (sound * features.mean(0)).sum(1) - nearest.mean(0)[:, 0]
        break_even = BREAK_EVEN + COPIES_MARGIN * (len(examples) > len(group))
        offset += REWARD * break_even + reward @ self.centre + _deference(owned.mean(0))
        vectors, springs = sound + reward / self.scale, SPRINGS + offset[:, None]
        return Template(vectors.astype(np.float32), springs.astype(np.float32)), likeness
