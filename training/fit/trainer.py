"""The training loop: resumable, with early stopping, in one process or several under torchrun."""

import copy
import hashlib
import io
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import distributed, nn
from tqdm import tqdm

from warpword.model.acoustic.architecture import FRAME_SECONDS, Architecture
from warpword.model.dtw import BackendName
from warpword.model.errors import DataError
from warpword.model.store.atomic import atomic_write
from warpword.training.data.batches import Batch, Examples
from warpword.training.data.workers import batch_workers, step_batches
from warpword.training.fit import collapse
from warpword.training.fit.losses import LOSSES, Loss
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective
from warpword.training.fit.optimiser import Optimiser
from warpword.training.fit.rehearsal import Rehearsal

FINE_TUNING_RATE = 4e-4
WARM_UP_STEPS = 60
MIN_EPOCH_STEPS = 8
AVERAGED_SHARE = 0.03  # of all steps, that the averaged weights remember
MAX_GRADIENT_NORM = 2.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingOptions:
    epochs: int = 24
    seed: int = 0
    loss: str = "nll"
    temperature: float | None = None  # by default, the loss's own
    device: str = "cpu"
    dtw: BackendName = "numba"
    learning_rate: float = 4e-3
    template_haste: float = 1.0  # how many times as fast the templates and springs learn
    weight_decay: float = 0.05
    batch_frames: int = 1500  # for each process
    architecture: Architecture = field(default_factory=Architecture)
    damage: float = 1.0  # scales how often words are broken, if the model has a sound for that
    warping: float = 1.0  # scales how far voices are changed
    accents: float = 0.0  # the share of examples whose sounds are each changed on their own

    def chosen_loss(self) -> Loss:
        return LOSSES[self.loss].at(self.temperature)


def process() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


class Trainer:
    def __init__(
        self,
        network: Network,
        objective: Objective,
        options: TrainingOptions,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        self.rehearsal = rehearsal
        self.network, self.objective, self.options = network.to(options.device), objective, options
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.optimiser = Optimiser(network, options.weight_decay, options.template_haste)
        self.history: list[dict[str, float]] = []
        self._weights = list(network.parameters())
        self._means = list(self.average.parameters())
        self.parallel: nn.Module = (
            nn.parallel.DistributedDataParallel(network) if process()[1] > 1 else network
        )

    def epochs(
        self, training: Examples, validation: Examples, checkpoint: Path, sources: object = None
    ) -> Iterator[None]:
        """Train, from `checkpoint` if it is there, yielding after each epoch. See `best`.

        `sources` is whatever else the run depends on. If it changes, the checkpoint is refused.
        """
        (rank, processes), options = process(), self.options
        frames = training.seconds / FRAME_SECONDS
        steps = max(MIN_EPOCH_STEPS, round(frames / options.batch_frames / processes))
        run = repr((options, self.network.inventory, training.clips, processes, sources))
        run = hashlib.sha256(run.encode()).hexdigest()
        self._resume(checkpoint, run)
        done, total = len(self.history) * steps, options.epochs * steps
        seeds, workers = (options.seed, rank), batch_workers(processes)
        batches = step_batches(training, options.batch_frames, range(done, total), seeds, workers)
        with tqdm(desc="training", initial=done, total=total, disable=rank > 0 or None) as bar:
            while len(self.history) < options.epochs and not self._stalled():
                epoch = len(self.history)
                torch.manual_seed(int(np.random.default_rng([*seeds, epoch]).integers(1 << 62)))
                losses = []
                for step, batch in enumerate(islice(batches, steps), epoch * steps):
                    losses.append(self.step(batch, step, total))
                    bar.update()
                self._end_epoch(float(np.mean(losses)), self._validate(validation))
                self._check_for_collapse(validation, checkpoint)
                if rank == 0:
                    self._save(checkpoint, run)
                yield

    def _loss(self, network: nn.Module, batch: Batch) -> torch.Tensor:
        device = self.options.device
        distances, springs = network(batch.bands.to(device), batch.mask.to(device))
        return self.objective(distances, springs, batch.examples)

    def step(self, batch: Batch, step: int, total: int) -> float:
        loss = self._loss(self.parallel, batch)
        if self.rehearsal:
            loss = loss + self.rehearsal(self.network, batch)
        loss = loss / self.options.batch_frames
        self.network.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self._weights, MAX_GRADIENT_NORM).isfinite():
            raise DataError("training diverged; no model was written", "diverged")
        schedule = min((step + 1) / WARM_UP_STEPS, 1, 0.02 + 1.4 * (1 - step / total))
        self.optimiser.step(self.options.learning_rate * schedule)
        share = 1 / (1 + min(step / 4, AVERAGED_SHARE * total))
        for mean, now in zip(self._means, self._weights, strict=True):
            mean.lerp_(now.detach(), share)
        return loss.item()

    @torch.no_grad()
    def _validate(self, validation: Examples) -> float:
        """The loss a clip; every process gets the same figure, so that all stop together."""
        rank, processes = process()
        batches = islice(
            validation.batches(validation.plain(), self.options.batch_frames), rank, None, processes
        )
        loss = sum(self._loss(self.average, batch).item() for batch in batches)
        total = torch.tensor(float(loss), device=self.options.device)
        if processes > 1:
            distributed.all_reduce(total)
        return total.item() / len(validation.clips)

    @torch.no_grad()
    def _check_for_collapse(self, validation: Examples, checkpoint: Path) -> None:
        batch, device = next(validation.batches(validation.plain(), 4000)), self.options.device
        distances, _ = self.average(batch.bands.to(device), batch.mask.to(device))
        self.history[-1]["spread"] = collapse.spread(distances)
        spreads = [epoch["spread"] for epoch in self.history]
        try:
            collapse.check(spreads, len(spreads) == self.options.epochs or self._stalled())
        except DataError:
            checkpoint.unlink(missing_ok=True)  # resuming would only collapse again
            raise

    def _end_epoch(self, training_loss: float, validation_loss: float) -> None:
        if validation_loss < min((e["validation_loss"] for e in self.history), default=math.inf):
            self.best.load_state_dict(self.average.state_dict())
        self.history.append({"training_loss": training_loss, "validation_loss": validation_loss})
        if process()[0] == 0:
            log.info(
                "epoch %d: training loss %.4f a frame, validation loss %.4f a clip",
                *(len(self.history), training_loss, validation_loss),
            )

    def _stalled(self) -> bool:
        """The rate falls until the last epoch, so only a long stall is a reason to stop."""
        losses = [epoch["validation_loss"] for epoch in self.history]
        patience = max(5, self.options.epochs // 2)
        return bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= patience

    def _parts(self) -> dict[str, Network | Optimiser]:
        return {name: getattr(self, name) for name in ("network", "average", "best", "optimiser")}

    def _save(self, checkpoint: Path, run: str) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        # Through memory, because torch would report a full disk as an error of its own.
        torch.save({"run": run, "history": self.history, **state}, buffer := io.BytesIO())
        with atomic_write(checkpoint) as file:
            file.write(buffer.getbuffer())

    def _resume(self, checkpoint: Path, run: str) -> None:
        if not checkpoint.exists():
            return
        state = torch.load(checkpoint, self.options.device, weights_only=True)
        if state["run"] != run:
            raise DataError(
                f"{checkpoint} is from an unfinished run with other data or options; "
                "repeat that command to resume it, or delete the file"
            )
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.history = state["history"]
        log.info("resuming after epoch %d", len(self.history))
