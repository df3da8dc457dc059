"""What the benchmarks share."""

import io
import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import soundfile

from warpword import Grammar
from warpword.model.audio import RATE_HZ
from warpword.training.data import Clip, read_clips


def clips(*manifests: str) -> list[Clip]:
    if "WARPWORD_CORPUS" not in os.environ:
        raise SystemExit("set WARPWORD_CORPUS to the folder that holds the manifests")
    corpus = Path(os.environ["WARPWORD_CORPUS"])
    return [clip for name in manifests for clip in read_clips(corpus / f"{name}.csv")]


def wav(samples: np.ndarray, rate: int = RATE_HZ) -> bytes:
    soundfile.write(buffer := io.BytesIO(), samples.clip(-1, 1), rate, format="WAV")
    return buffer.getvalue()


def card_number(rng: np.random.Generator, luhn: Grammar) -> list[int]:
    body = rng.integers(10, size=15).tolist()
    return next(number for check in range(10) if luhn.allows(number := [*body, check]))


def cpu_ms(work: Callable[[], Any], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return median(times)


def median_ms(work: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return median(cpu_ms(partial(work, item)) for item in inputs)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def machine(*packages: str) -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "onnxruntime", *packages))
    processor = named[1] if named else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}"
