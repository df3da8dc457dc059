"""From labelled clips to a calibrated model file."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed

from warpword.model.dtw.inventory import Inventory
from warpword.model.errors import DataError
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model, save_model
from warpword.training.data import augment, dataset, workers
from warpword.training.data.batches import Examples
from warpword.training.data.manifests import Clip
from warpword.training.evaluation import run_report
from warpword.training.evaluation.report import as_text
from warpword.training.evaluation.scores import listen, summarise
from warpword.training.fit.calibration import calibrate, with_feature_statistics
from warpword.training.fit.inheritance import (
    adds_words,
    choose_inventory,
    fingerprint,
    for_new_words,
    provenance,
)
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective
from warpword.training.fit.rehearsal import Rehearsal
from warpword.training.fit.trainer import Trainer, TrainingOptions, process

FEW_SPEAKERS = 10  # with fewer, a held-out voice is too much to leave unlearned
FEW_CLIPS = 100  # held out; with fewer, a first model's calibration is better than a new fit

log = logging.getLogger(__name__)


def choose_threads() -> None:
    if "OMP_NUM_THREADS" not in os.environ:  # torchrun sets it for several processes
        torch.set_num_threads(workers.step_threads())


@contextmanager
def process_group(device: str) -> Iterator[None]:
    """Join the other processes, where torchrun started several."""
    choose_threads()
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise DataError(f"cannot train on {device}: {str(error).splitlines()[0]}") from None
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    if process()[0]:
        logging.getLogger("warpword").setLevel(logging.ERROR)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def drawer(clips: Sequence[Clip], store: dataset.AudioStore) -> augment.Draw | None:
    """What draws one of the clips at random, for a `Channel`."""
    urn = dataset.Urn(clips)
    return (lambda rng: store.halves(urn(rng).path)) if clips else None


def train(
    clips: Sequence[Clip],
    out: Path,
    options: TrainingOptions,
    *,
    init: Model | None = None,
    words: Sequence[str] | None = None,
    digit_words: Sequence[str] | None = None,
    noise: Sequence[Clip] = (),
    rooms: Sequence[Clip] = (),
    unpruned: Model | None = None,
    inventory: Inventory | None = None,
    data_names: Sequence[str] = (),
    calibrated: bool = True,
) -> None:
    """Train on all but a validation set, calibrate on that, and write the model to `out`.

    Clips with no text join `noise`, which is mixed into speech and also heard alone. If `init`
    was pruned from a model, give that too: its vocabulary is kept, whatever the clips hold. So is
    an `inventory`. `data_names` are the names of the data sets, for the model's provenance.
    A single process may leave the model not `calibrated`, and then writes no report.
    """
    if out.is_dir():
        raise DataError(f"{out} is a folder; name the model file to write")
    loss, store, leader = options.chosen_loss(), dataset.AudioStore(), process()[0] == 0
    clips = store.check([*(clip for clip in clips if clip.split != "test"), *noise])
    noise, clips = [c for c in clips if not c.words], [c for c in clips if c.words]
    inventory = unpruned.inventory if unpruned else inventory
    lexicon = Lexicon(inventory or choose_inventory(clips, words, digit_words, init))
    log.info(dataset.describe(clips, lexicon.inventory.words))
    training, validation = dataset.hold_out(clips, options.seed)
    room = drawer(store.check(rooms), store)
    heard, unheard = ([c for c in noise if (c.split == "validation") == held] for held in (0, 1))
    voices = drawer([clip for clip in training if not lexicon.covers(clip.words)], store)
    channel = augment.Channel(drawer(heard, store), room, voices)

    torch.manual_seed(options.seed)
    architecture = init.architecture if init else options.architecture
    network = Network(architecture, lexicon)
    if init:
        network.start_from(init)
    # With no other speech to show, fine-tuning would teach that everything is a word.
    only_words = all(lexicon.covers(clip.words) for clip in clips)
    spare_filler = bool(init and init.inventory == lexicon.inventory and init.inventory.sounds)
    spare_filler = spare_filler and only_words
    rehearsal = Rehearsal(unpruned or init, options.device) if init and spare_filler else None
    if init and not spare_filler and adds_words(lexicon.inventory, init):
        options = for_new_words(options)
    checkpoints = [out.with_name(f"{out.name}.{stage}.checkpoint") for stage in (1, 2)]
    history: list[dict[str, float]] = []
    sources = fingerprint(init), fingerprint(unpruned), validation, noise, list(rooms)
    damage = 0 if spare_filler or lexicon.inventory.broken is None else options.damage

    def fit(
        network: Network, clips: Sequence[Clip], options: TrainingOptions, checkpoint: Path
    ) -> Network:
        trainer = Trainer(
            network, Objective(lexicon, loss, options.dtw, spare_filler), options, rehearsal
        )
        taught, held = (
            Examples(part, store, channel, architecture, damage, options.warping, options.accents)
            for part in (clips, validation)
        )
        for _ in trainer.epochs(taught, held, checkpoint, sources):
            if leader:
                run_report.write_metrics(out, history + trainer.history)
        history.extend(trainer.history)
        return trainer.best

    def finished(network: Network) -> Model:
        model = replace(network.to_model(), provenance=provenance(init, data_names, options.seed))
        return with_feature_statistics(model, training, store)

    network = fit(network, training, options, checkpoints[0])
    if not calibrated:
        save_model(finished(network), out)
        return checkpoints[0].unlink()
    if leader:
        model = finished(network)
        trying = augment.Channel(drawer(unheard or heard, store), room, voices)
        calibration = init.calibration if init and init.knows_words else None
        if not calibration or not (spare_filler or len(validation) < FEW_CLIPS):
            calibration = calibrate(model, validation, store, trying, calibration)
        model = replace(model, calibration=calibration)
        recognizer = Recognizer(model)
        outcomes = listen(recognizer, validation, Options(grammar="words"))
        summary = summarise(outcomes, model.calibration.min_confidence)
        log.info("on the validation set:\n%s", as_text(summary))
    learned = {clip.speaker for clip in training}
    if len(learned) < FEW_SPEAKERS and any(clip.speaker not in learned for clip in validation):
        log.info("there are few speakers, so training goes on with the held-out ones too")
        brief = replace(options, epochs=-(-options.epochs // 3))
        network = fit(network.train().requires_grad_(), clips, brief, checkpoints[1])
        if leader:
            model = replace(finished(network), calibration=model.calibration)
    if leader:
        save_model(model, out)
        run_report.write_metrics(out, history, summary)
        page = run_report.write_page(out, history, summary, outcomes)
        for checkpoint in checkpoints:
            checkpoint.unlink(missing_ok=True)
        log.info("wrote %s and %s", out, page)
