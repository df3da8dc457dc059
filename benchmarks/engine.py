"""The DTW engine beside other libraries, and a training step beside its network."""

from collections.abc import Iterator
from itertools import islice
from timeit import timeit

import numba
import numpy as np
import torch
from torch.nn import functional

from benchmarks.common import Row, beside, clips, cpu_ms
from warpword.model.acoustic.templates import unit_distances
from warpword.model.dtw import graph, numba_path
from warpword.model.dtw.differentiable import energies
from warpword.model.dtw.inventory import Inventory
from warpword.training.data.augment import Channel
from warpword.training.data.batches import Batch, Examples
from warpword.training.data.dataset import AudioStore
from warpword.training.fit.lexicon import Lexicon, new_inventory
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective
from warpword.training.fit.trainer import Trainer, TrainingOptions

CLIPS, FRAMES, TEMPLATES, UNITS, DIMENSION = 32, 50, 20, 12, 48
STEPS = 40


def _warps() -> Iterator[Row]:
    from dtaidistance import dtw_ndim
    from pysdtw import SoftDTW

    names = tuple(map(str, range(TEMPLATES)))
    inventory = Inventory(names, ("",) * TEMPLATES, (), (*[(UNITS,)] * TEMPLATES, (1,)))
    links = [(0, word + 1, word) for word in range(TEMPLATES)]
    words = graph.expand(inventory, links, range(1, TEMPLATES + 1))
    features, vectors = (
        functional.normalize(torch.randn(rows, DIMENSION)).requires_grad_()
        for rows in (CLIPS * FRAMES, inventory.unit_count)
    )
    springs, their_soft = torch.ones(inventory.unit_count, graph.MOVES), SoftDTW(use_cuda=False)
    heard, templates = features.view(CLIPS, FRAMES, -1), vectors[:-1].view(TEMPLATES, UNITS, -1)

    def soft() -> None:
        distances = unit_distances(features, vectors, 2)
        found = energies(distances, [FRAMES] * CLIPS, springs, [words] * CLIPS, temperature=1)
        found.sum().backward()

    def soft_peer() -> None:
        pairs = heard.repeat_interleave(TEMPLATES, 0), templates.repeat(CLIPS, 1, 1)
        their_soft(*pairs).sum().backward()

    yield beside("Soft DTW, forward and backward", soft, "pysdtw", soft_peer)
    clip, units = heard[0].detach().numpy(), vectors.detach().numpy()
    series, references = clip.astype(float), templates.detach().double().numpy()
    served = numba_path.cost_to_go(springs.numpy(), words)
    yield beside(
        "Hard DTW, one clip",
        lambda: served(2 - 2 * clip @ units.T),
        "dtaidistance",
        lambda: [dtw_ndim.distance_fast(series, template) for template in references],
    )


def _training() -> Iterator[Row]:
    store, options = AudioStore(), TrainingOptions()
    taught = store.check(clips("fsdd-train"))
    lexicon = Lexicon(new_inventory({clip.text: "" for clip in taught}, filler=False))
    network = Network(options.architecture, lexicon)
    trainer = Trainer(network, Objective(lexicon, options.chosen_loss(), "numba"), options)
    examples = Examples(taught, store, Channel(), options.architecture)
    batches = examples.batches(examples.augmented(np.random.default_rng(0)), options.batch_frames)
    list(islice(batches, STEPS))  # the stock of synthetic noises is made as it is first drawn

    def timed() -> tuple[float, float, float]:
        """In turns, so that drift falls on all three."""
        made: list[Batch] = []
        making = cpu_ms(lambda: made.append(next(batches)))
        step = cpu_ms(lambda: trainer.step(made[0], 0, 1))
        tdnn = cpu_ms(lambda: network(made[0].bands, made[0].mask)[0].sum().backward())
        return making + step, step, tdnn

    whole, step, tdnn = np.median([timed() for _ in range(STEPS)], 0)
    versus = f"the TDNN's forward and backward, {tdnn:.3g}"
    for name, ms in (("with augmentation", whole), ("with augmentation on another core", step)):
        yield [f"A training step, {name}", f"{ms:.3g}", versus, f"{tdnn / ms:.2f}x"]

    def elapsed_ms(threads: int, batch: Batch) -> float:
        torch.set_num_threads(threads)
        return 1000 * timeit(lambda: trainer.step(batch, 0, 1), number=1)

    turns = [(elapsed_ms(2, batch), elapsed_ms(1, batch)) for batch in islice(batches, STEPS)]
    two, one = np.median(turns, 0)
    yield ["That step on two threads, by the clock", f"{two:.3g}", f"one thread, {one:.3g}",
           f"{one / two:.2f}x"]  # fmt: skip


def rows() -> Iterator[Row]:
    torch.set_num_threads(1)
    numba.set_num_threads(1)
    torch.manual_seed(0)
    yield from _warps()
    yield from _training()
