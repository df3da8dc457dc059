"""An evaluation as one HTML page, with the worst clips first and their pictures."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib import rc_context

from warpword.model.audio.load import load_audio
from warpword.model.decoding.explanation import explain
from warpword.model.errors import LimitError
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.training.evaluation.picture import figure
from warpword.training.evaluation.report import as_text, headline
from warpword.training.evaluation.scores import Outcome, worst_first
from warpword.training.evaluation.sheet import written

PICTURED_CLIPS = 20
DOTS_AN_INCH = 72
STYLE = (
    "body{font:15px system-ui;margin:2em}td,th{padding:2px 12px;text-align:left}"
    "img{display:block;max-width:100%}"
)
COLUMNS = ("Outcome", "Label", "Best answer", "Confidence", "Speaker")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(f"<th>{name}" for name in header)]
    lines += ("".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows)
    return "<table><tr>" + "\n<tr>".join(lines) + "</table>"


def _picture(recognizer: Recognizer, options: Options, path: Path) -> str:
    try:
        explanation = explain(recognizer, load_audio(path), options)
    except LimitError as error:
        return f"<p>There is no picture: {escape(str(error))}.</p>"
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        # Matplotlib's font lacks many scripts, but the table beside the picture has the words.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure(explanation).savefig(png := io.BytesIO(), format="png", dpi=DOTS_AN_INCH)
    about = "The spectrogram, and each word's energies and warps"
    return f'<img alt="{about}" src="data:image/png;base64,{b64encode(png.getvalue()).decode()}">'


def _section(recognizer: Recognizer, options: Options, outcome: Outcome) -> str:
    clip, threshold = outcome.clip, recognizer.threshold(options)
    verdict = outcome.verdict(threshold) + f": {outcome.reason}" * (not outcome.matches(threshold))
    row = verdict, clip.text, written(outcome.heard), f"{outcome.confidence:.2f}", clip.speaker
    return f"""<h3>{escape(str(clip.path))}</h3>
{table(COLUMNS, [row])}
<audio controls preload="none" src="{clip.path.absolute().as_uri()}"></audio>
{_picture(recognizer, options, clip.path)}
"""


def write_report(
    path: Path,
    recognizer: Recognizer,
    options: Options,
    outcomes: Sequence[Outcome],
    summary: dict[str, Any],
) -> None:
    worst = worst_first(outcomes, recognizer.threshold(options))[:PICTURED_CLIPS]
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Evaluation</title><style>{STYLE}</style>
<h1>Evaluation</h1>
<pre>{escape(headline(summary))}</pre>
<h2>The {len(worst)} worst clips</h2>
<p>Listen to the wrong ones first: a confident mistake is often a wrong label.</p>
{"".join(_section(recognizer, options, outcome) for outcome in worst)}
<h2>All the figures</h2>
<pre>{escape(as_text(summary))}</pre>
"""
    # It is written in place, since a temporary file could be left behind with digits in it.
    path.write_text(page, "utf-8", "backslashreplace")
