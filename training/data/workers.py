"""Share the cores between the trainer and the workers that make its batches ahead of it."""

import sys
from collections.abc import Iterator

import numpy as np
import torch
from joblib import cpu_count
from torch.utils.data import DataLoader, Dataset

from warpword.training.data.batches import Batch, Examples

MAX_THREADS = 4  # a step's matrices are small, and its DTW runs on one


def step_threads() -> int:
    """Half the cores. Torch's threads spin while they wait, so each needs a core to itself."""
    return max(1, min(cpu_count() // 2, MAX_THREADS))


def batch_workers(processes: int) -> int:
    """For each process. A batch takes a third of a step's work. Forking is safe only on Linux."""
    if sys.platform != "linux" or cpu_count() < 2 * processes:
        return 0
    return -(-torch.get_num_threads() // 2)


class _Steps(Dataset):
    def __init__(self, examples: Examples, frames: int, seeds: tuple[int, ...]) -> None:
        self.examples, self.frames, self.seeds = examples, frames, seeds

    def __getitem__(self, step: int) -> Batch:
        drawn = self.examples.augmented(np.random.default_rng([*self.seeds, step]))
        return next(self.examples.batches(drawn, self.frames))


def step_batches(
    examples: Examples, frames: int, steps: range, seeds: tuple[int, ...], workers: int
) -> Iterator[Batch]:
    """A batch for each step. It depends on the seeds and the step alone, not on who makes it."""
    loader = DataLoader(
        _Steps(examples, frames, seeds),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        collate_fn=lambda batch: batch,
        multiprocessing_context="fork" if workers else None,
        generator=torch.Generator(),
    )
    return iter(loader)
