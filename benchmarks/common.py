"""What the benchmarks share."""

import io
import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from statistics import median
from string import digits
from typing import Any

import numpy as np
import soundfile

from warpword import Grammar
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.dtw.inventory import ENGLISH_DIGITS
from warpword.training.data.manifests import Clip, read_clips

DOCS = Path(__file__).parent.parent / "docs"

Row = Sequence[object]


def clips(*manifests: str) -> list[Clip]:
    if "WARPWORD_CORPUS" not in os.environ:
        raise SystemExit("set WARPWORD_CORPUS to the folder that holds the manifests")
    corpus = Path(os.environ["WARPWORD_CORPUS"])
    return [clip for name in manifests for clip in read_clips(corpus / f"{name}.csv")]


def wav(samples: np.ndarray, rate: int = RATE_HZ) -> bytes:
    soundfile.write(buffer := io.BytesIO(), samples.clip(-1, 1), rate, format="WAV")
    return buffer.getvalue()


def card_numbers(count: int) -> list[str]:
    rng, card = np.random.default_rng(0), Grammar("card")
    bodies = ("4" + "".join(map(str, rng.integers(10, size=14))) for _ in range(count))
    return [next(filter(card.allows, (body + check for check in digits))) for body in bodies]


@cache
def _takes() -> dict[str, np.ndarray]:
    return {ENGLISH_DIGITS[clip.text]: load_audio(clip.path) for clip in clips("test-digits")}


def glued(number: str) -> np.ndarray:
    """Real digits end to end, each with its own voice and pauses."""
    return np.concatenate([_takes()[digit] / np.abs(_takes()[digit]).max() / 2 for digit in number])


def cpu_ms(work: Callable[[], Any], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return median(times)


def median_ms(work: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return median(cpu_ms(partial(work, item)) for item in inputs)


def beside(name: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any]) -> Row:
    """In turns, so that drift falls on both."""
    own, other = np.median([[cpu_ms(ours, 9), cpu_ms(theirs, 9)] for _ in range(5)], axis=0)
    return [name, f"{own:.3g}", f"{peer}, {other:.3g}", f"{other / own:.1f}x"]


def table(header: Sequence[str], rows: Iterable[Row], page: Path | None = None) -> None:
    """Print Markdown as it is measured. It replaces the table of `page` that begins the same."""

    def line(cells: Sequence[object]) -> str:
        print(text := "| " + " | ".join(map(str, cells)) + " |", flush=True)
        return text + "\n"

    print()
    text = "".join(map(line, chain([header, ["---"] * len(header)], rows)))
    if page:
        old = re.compile(rf"^\| {re.escape(header[0])} \|.*\n(\|.*\n)*", re.MULTILINE)
        rewritten, count = old.subn(lambda _: text, page.read_text())
        if count != 1:
            raise SystemExit(f"{page} must have one table that begins with {header[0]}")
        page.write_text(rewritten)


def machine(*packages: str) -> Row:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "onnxruntime", *packages))
    processor = named[1] if named else platform.processor()
    return [
        f"{processor}, {os.cpu_count()} cores",
        f"Python {platform.python_version()}, {versions}",
    ]
