"""What each command does. Imports are local, so that each loads only what it needs."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warpword.model.errors import DataError, WarpwordError

if TYPE_CHECKING:
    from warpword import Recognizer
    from warpword.model.fields import Fields
    from warpword.model.store.modelfile import Model
    from warpword.training.data.manifests import Clip


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _recognizer(options: Namespace) -> Recognizer:
    from warpword import Recognizer

    return Recognizer.load(options.model, dtw=options.dtw)


def _asked[Asked: Fields](options: Namespace, fields: type[Asked]) -> Asked:
    """The flags that are these fields. A grammar with a suffix is a file."""
    from warpword import Grammar

    given = _given(options, *fields.model_fields)
    if Path(given.get("grammar", "")).suffix:
        given["grammar"] = Grammar.load(given["grammar"])
    return fields.of(**given)


def _check_outputs(data: Path, *outputs: Path | None) -> None:
    """Refuse now what could only fail, or destroy the manifest, after all the work."""
    taken = {data.resolve()}
    for path in filter(None, outputs):
        if path.is_dir() or not path.parent.is_dir():
            raise DataError(f"cannot write {path}: name a file in a folder that exists")
        if path.resolve() in taken:
            raise DataError(f"{path} is named twice, and would be overwritten")
        taken.add(path.resolve())


def recognize(options: Namespace) -> int:
    from warpword import batch
    from warpword.model.options import ClipOptions

    recognizer, asked = _recognizer(options), _asked(options, ClipOptions)
    return batch.recognize(recognizer, options.files, asked, as_json=options.json)


def explain(options: Namespace) -> None:
    from warpword import batch
    from warpword.model.decoding import explanation
    from warpword.model.options import ClipOptions
    from warpword.training.evaluation import picture

    recognizer, asked = _recognizer(options), _asked(options, ClipOptions)
    samples = recognizer.samples(batch.source(options.file, recognizer), asked)
    found = explanation.explain(recognizer, samples, asked)
    picture.draw(found, options.out)
    print(f"wrote {options.out}")


def align(options: Namespace) -> None:
    from warpword import batch
    from warpword.model.options import Layout

    recognizer = _recognizer(options)
    source, text = batch.source(options.file, recognizer), " ".join(options.text)
    words = recognizer.align(source, text, **_given(options, *Layout.model_fields))
    if options.json:
        print(json.dumps({"words": [word.model_dump() for word in words]}))
    else:
        for word in words:
            print(f"{word.start:.2f}\t{word.end:.2f}\t{word.word}\t{word.confidence:.2f}")


def serve(options: Namespace) -> None:
    from warpword.service import server

    server.serve(
        **_given(options, "host", "port", "workers", "model", "dtw", "grammars", "data_dir")
    )


def _fit(
    options: Namespace,
    clips: list[Clip],
    init: Model | None,
    unpruned: Model | None = None,
    **settings: Any,
) -> None:
    from warpword.training.data.manifests import read_sounds
    from warpword.training.fit import pipeline
    from warpword.training.fit.trainer import TrainingOptions

    chosen = TrainingOptions(**_given(options, "epochs", "seed", "device", "dtw"), **settings)
    with pipeline.process_group(chosen.device):
        pipeline.train(
            clips,
            options.out,
            chosen,
            init=init,
            words=getattr(options, "words", None),
            digit_words=getattr(options, "digits", None),
            unpruned=unpruned,
            data_names=[Path(options.data).resolve().stem],
            noise=read_sounds(options.noise) if options.noise else (),
            rooms=read_sounds(options.rooms) if options.rooms else (),
        )


def train(options: Namespace) -> None:
    from warpword.model.store.modelfile import load_model
    from warpword.training.data.manifests import read_clips
    from warpword.training.fit.trainer import FINE_TUNING_RATE

    settings = _given(options, "loss", "temperature")
    init = options.init and load_model(None if options.init == "bundled" else options.init)
    if init and init.knows_words:
        settings["learning_rate"] = FINE_TUNING_RATE
    _fit(options, read_clips(options.data), init, **settings)


def pretrain(options: Namespace) -> None:
    from warpword.training.data.manifests import read_sounds
    from warpword.training.extras import pretraining
    from warpword.training.fit import pipeline

    pipeline.choose_threads()
    pretraining.pretrain(
        read_sounds(options.audio), options.out, **_given(options, "steps", "seed")
    )


def prune(options: Namespace) -> None:
    from warpword.training.data.manifests import read_clips
    from warpword.training.extras import pruning
    from warpword.training.fit import pipeline

    model, clips = _recognizer(options).model, read_clips(options.data)
    pipeline.choose_threads()
    smaller = pruning.prune(model, clips, options.keep, options.by)
    _fit(options, clips, smaller, model, learning_rate=pruning.RETRAINING_RATE)


def evaluate(options: Namespace) -> None:
    from warpword.model.options import Options
    from warpword.training.data.manifests import read_clips
    from warpword.training.evaluation import report, scores, sheet

    if options.report:
        from warpword.training.evaluation import page  # it alone needs matplotlib

    _check_outputs(options.data, options.csv, options.report)
    recognizer, asked = _recognizer(options), _asked(options, Options)
    outcomes = scores.listen(recognizer, scores.for_testing(read_clips(options.data)), asked)
    summary = scores.summarise(outcomes, threshold := recognizer.threshold(asked))
    print(json.dumps(summary) if options.json else report.as_text(summary))
    if options.csv:
        sheet.write_outcomes(options.csv, outcomes, threshold)
    if options.report:
        page.write_report(options.report, recognizer, asked, outcomes, summary)


def calibrate(options: Namespace) -> None:
    from warpword.model.options import Options
    from warpword.model.store.modelfile import save_model
    from warpword.training.data.manifests import read_clips
    from warpword.training.fit.recalibration import recalibrate

    _check_outputs(options.data, options.out)
    clips = [clip for clip in read_clips(options.data) if clip.split != "test"]
    model, account = recalibrate(
        _recognizer(options), clips, _asked(options, Options), options.wrong_matches
    )
    save_model(model, options.out)
    print(f"{account}\nwrote {options.out}")


def enroll(options: Namespace) -> None:
    from warpword.model.audio.load import load_audio
    from warpword.model.enrolment import enrol
    from warpword.model.store.modelfile import save_model
    from warpword.training.data.manifests import read_clips

    def example(clip: Clip) -> enrol.Example:
        try:
            return enrol.Example(clip.text, load_audio(clip.path), str(clip.path))
        except WarpwordError as error:
            raise DataError(f"{clip.path}: {error}") from None

    if not (options.data or options.words):
        raise DataError("give recordings as DATA, or typed words with --words")
    clips = read_clips(options.data) if options.data else []
    examples = (example(clip) for clip in clips if clip.text)
    mode: enrol.Mode = options.mode or "add"
    model, warnings = enrol.enroll(
        _recognizer(options), examples, mode, options.digits, typed=options.words
    )
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    save_model(model, options.out)
    print(f"wrote {options.out}, which knows {len(model.inventory.vocabulary)} words")
