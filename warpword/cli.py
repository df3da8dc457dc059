"""The command line's arguments. Libraries load only once a command runs."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from warpword.model.errors import WarpwordError

Parser = argparse.ArgumentParser
DATA_HELP = "a folder of recordings, or a CSV, TSV or JSON Lines manifest"
LOSSES = (
    "energy", "perceptron", "hinge", "log", "lvq2",
    "mce", "square-square", "square-exp", "nll", "mee",
)  # fmt: skip
# The class in `warpword.model.options` whose fields are a command's flags.
FIELDS = {
    "recognize": "ClipOptions",
    "explain": "ClipOptions",
    "evaluate": "Options",
    "calibrate": "Options",
    "align": "Layout",
}
TYPES = {
    "integer": (int, "N"),
    "number": (float, "X"),
    "string": (str, "TEXT"),
    "list": (str, "A,B"),
}
TRAINING_PACKAGES = (
    "joblib", "librosa", "matplotlib", "onnx", "onnxscript", "scipy", "torch", "tqdm",
)  # fmt: skip


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(text)


def _share(text: str) -> float:
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 1e-6 <= share < 0.5:
        raise argparse.ArgumentTypeError("must be a share under a half, such as 0.01 or 1%")
    return share


def _model(parser: Parser, dtw: str | None = "numba") -> None:
    parser.add_argument("--model", type=Path, metavar="M", help="default: the bundled model")
    parser.add_argument("--dtw", choices=["numba", "torch"], default=dtw, help="default: numba")


def _fields(parser: Parser, command: str) -> None:
    """A flag for each option that a command takes. Loading them is slow, so this comes last."""
    from warpword.model import options

    fields = getattr(options, FIELDS[command])
    for name, schema in fields.model_json_schema(by_alias=False)["properties"].items():
        flag, about = f"--{name.replace('_', '-')}", schema["description"]
        kind = schema.get("anyOf", [schema])[0]
        if kind.get("type") == "boolean":
            parser.add_argument(flag, action="store_true", default=None, help=about)
        elif "enum" in kind:
            parser.add_argument(flag, choices=kind["enum"], help=about)
        else:
            convert, shown = TYPES["list" if fields.is_list(name) else kind["type"]]
            parser.add_argument(flag, type=convert, metavar=shown, help=about)


def _training(parser: Parser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help=DATA_HELP)
    add("--out", type=Path, required=True, metavar="M")
    add("--epochs", type=_count, metavar="N", help="default: 24")
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--device", metavar="D", help="cpu (the default) or cuda")
    add("--noise", type=Path, metavar="DATA", help="recordings to mix into the speech")
    add("--rooms", type=Path, metavar="DATA", help="room impulse responses")


def parser(chosen: str = "") -> Parser:
    """`chosen` is the command that is about to run."""
    root = Parser(prog="warpword", description="Spoken-digit recognition.")
    root.add_argument("--version", action="version", version=version("warpword"))
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Parser:
        return commands.add_parser(name, help=summary, description=summary)

    recognize = command("recognize", "recognise audio files")
    about = "an audio file, a folder of them, a manifest, or - for standard input"
    recognize.add_argument("files", nargs="+", metavar="FILE", help=about)

    explain = command("explain", "draw why a clip was read as it was")
    explain.add_argument("file", metavar="CLIP", help="- for standard input")
    about = "a .png, .svg or .pdf file; default: explanation.png"
    explain.add_argument("--out", type=Path, default=Path("explanation.png"), help=about)

    align = command("align", "find when each word of a transcript was said")
    align.add_argument("file", metavar="FILE")
    align.add_argument("text", nargs="+", metavar="TEXT")
    _model(align)

    serve = command("serve", "run the service; WARPWORD_* variables hold more settings")
    serve.add_argument("--host", help="default: 127.0.0.1")
    serve.add_argument("--port", type=int, help="default: 8000")
    serve.add_argument("--workers", type=_count, metavar="N", help="default: 1")
    serve.add_argument("--grammars", type=Path, metavar="DIR", help="a folder of named grammars")
    serve.add_argument("--data-dir", type=Path, metavar="DIR", help="where vocabularies are kept")
    _model(serve, dtw=None)

    train = command("train", "train a model")
    _training(train)
    add = train.add_argument
    add("--loss", choices=LOSSES, metavar="L", help=f"{', '.join(LOSSES)}; default: nll")
    add("--temperature", type=float, metavar="T", help="0 takes the best warp; default: by loss")
    add("--init", metavar="M", help="a model to fine-tune: a file, or 'bundled'")
    add("--dtw", choices=["numba", "torch"], help="default: numba")
    add("--words", type=_list, metavar="A,B", help="the vocabulary; other words become filler")

    pretrain = command("pretrain", "pre-train the network on unlabelled audio, for train --init")
    add = pretrain.add_argument
    add("audio", type=Path, metavar="AUDIO", help="a folder of recordings, or a manifest")
    add("--out", type=Path, required=True, metavar="M")
    add("--steps", type=_count, metavar="N", help="for each layer; default: 300")
    add("--seed", type=int, metavar="S", help="default: 0")

    prune = command("prune", "make a model smaller and faster, then retrain it")
    _training(prune)
    _model(prune)
    add = prune.add_argument
    add("--keep", type=float, default=0.5, metavar="F", help="of the arithmetic; default: 0.5")
    add("--by", choices=["saliency", "magnitude"], default="saliency", help="default: saliency")

    evaluate = command("evaluate", "score a model on labelled clips")
    add = evaluate.add_argument
    add("data", type=Path, metavar="DATA", help=DATA_HELP)
    add("--csv", type=Path, metavar="FILE", help="write each clip's outcome here")
    add("--report", type=Path, metavar="FILE", help="write an HTML page of the worst clips here")

    calibrate = command("calibrate", "fit confidence and the threshold to your own recordings")
    add = calibrate.add_argument
    add("data", type=Path, metavar="DATA", help=DATA_HELP)
    add("--out", type=Path, required=True, metavar="M")
    about = "the share of matches that may be wrong, which DATA must prove; the default aim is 1%%"
    add("--wrong-matches", type=_share, metavar="RATE", help=about)

    enroll = command("enroll", "add words to a model, from a few examples or as typed")
    enroll.add_argument("data", type=Path, nargs="?", metavar="DATA", help=DATA_HELP)
    about = "English words or phrases to spell in phones, with or without examples"
    enroll.add_argument("--words", type=_list, default=[], metavar="A,B", help=about)
    enroll.add_argument("--out", type=Path, required=True, metavar="M")
    _model(enroll)
    mode = enroll.add_mutually_exclusive_group()
    for name, about in (("replace", "keep only the new words"), ("adapt", "fit words to a voice")):
        mode.add_argument(f"--{name}", dest="mode", action="store_const", const=name, help=about)

    for sub in (recognize, explain, evaluate, calibrate):
        _model(sub)
    if chosen in FIELDS:
        _fields(commands.choices[chosen], chosen)
    for sub in (recognize, align, evaluate):
        sub.add_argument("--json", action="store_true", help="print JSON")
    for sub in (train, enroll):
        about = "the ten words for 0 to 9, where they are not English"
        sub.add_argument("--digits", type=_list, metavar="W0,...,W9", help=about)
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parser(arguments[0] if arguments else "").parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("warpword").setLevel(logging.INFO)
    from warpword import commands

    try:
        return getattr(commands, options.command)(options) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (WarpwordError, OSError) as error:
        print(f"warpword: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in TRAINING_PACKAGES:
            raise
        print(f'warpword: {error.name} is missing; run pip install ".[train]"', file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
