"""The command line, start-up included, beside the same work through the Python API."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.common import Row, clips
from warpword import Recognizer

EXAMPLE = Path(__file__).parent.parent / "examples" / "pin.wav"
WARPWORD = sys.executable, "-m", "warpword"


def _seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(3))


def _command(*arguments: object) -> float:
    command = [*WARPWORD, *map(str, arguments)]
    return _seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


def rows() -> Iterator[Row]:
    every, recognizer = clips("fsdd-train", "fsdd-test"), Recognizer.load()
    paths = [clip.path.resolve() for clip in every]
    api = _seconds(lambda: list(map(recognizer.recognize, paths)))
    yield [f"Python, {len(paths):,} files, once loaded", f"{api:.2f}", ""]
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"{path}\t{clip.text}" for path, clip in zip(paths, every, strict=True))
        (manifest := Path(folder, "all.tsv")).write_text("\n".join(["path\ttext", *lines]))
        for name, arguments in (("recognize", paths), ("evaluate", [manifest])):
            took = _command(name, *arguments)
            yield [f"`{name}`, the same files", f"{took:.2f}", f"{took / api:.2f}"]
        picture = Path(folder, "p.png")
        yield ["`explain`, a PIN", f"{_command('explain', EXAMPLE, '--out', picture):.2f}", ""]
    yield ["`recognize`, one file", f"{_command('recognize', EXAMPLE):.2f}", ""]
    with tempfile.TemporaryDirectory() as folder:
        start, cold = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
        subprocess.run([*WARPWORD, "recognize", EXAMPLE], env=cold, check=True, capture_output=True)
    yield ["The same, first after an install", f"{time.perf_counter() - start:.2f}", ""]
    yield ["`--help`", f"{_command('--help'):.2f}", ""]
