"""`warpword recognize`: many files at once, with a line for each."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from warpword.model.errors import DataError, WarpwordError
from warpword.model.options import ClipOptions
from warpword.model.recognizer import Recognizer
from warpword.model.result import Result
from warpword.training.data.manifests import MANIFEST_SUFFIXES, read_sounds

ERASE_LINE = "\r\x1b[K"

Line = tuple[str, Result | WarpwordError]


def source(name: str, recognizer: Recognizer) -> str | bytes:
    return sys.stdin.buffer.read(recognizer.limits.max_bytes + 1) if name == "-" else name


def _files(name: str) -> list[str]:
    """The recordings in a folder or a manifest, or else the name itself."""
    if not os.path.isdir(name) and Path(name).suffix.lower() not in MANIFEST_SUFFIXES:
        return [name]
    if not (clips := read_sounds(name)):
        raise DataError("the folder holds no audio files")
    return [str(clip.path) for clip in clips]


def _with_progress(lines: Iterable[Line], count: int) -> Iterator[Line]:
    if count < 2 or not sys.stderr.isatty():
        yield from lines
        return
    # Uvicorn needs click anyway, and tqdm's licence is not one that the base install takes.
    import click

    with click.progressbar(lines, count, show_pos=True, file=sys.stderr) as bar:
        for line in bar:
            # The line may go to the same terminal. The bar is drawn again below it.
            click.echo(ERASE_LINE, nl=False, err=True)
            yield line


def _print(name: str, result: Result | WarpwordError, as_json: bool, named: bool) -> None:
    place = {"file": name} if named else {}
    if isinstance(result, WarpwordError):
        print(f"warpword: {name}: {result}", file=sys.stderr)
        if as_json:
            print(json.dumps(place | {"error": {"code": result.code, "message": str(result)}}))
    elif as_json:
        print(json.dumps(place | result.to_dict()) if named else result.model_dump_json())
    else:
        print(f"{name}\t{result.value or f'[{result.status}]'}\t{result.confidence:.2f}")


def recognize(
    recognizer: Recognizer, names: Sequence[str], asked: ClipOptions, *, as_json: bool
) -> int:
    """Every file gets its line, in order; the exit status is 1 if any could not be read."""
    recognizer.grammar(asked)  # a bad grammar is one error, and not one for each file
    jobs = list[tuple[str, DataError | None]]()
    for name in names:
        try:
            jobs += ((file, None) for file in _files(name))
        except DataError as error:
            jobs.append((name, error))

    def one(job: tuple[str, DataError | None]) -> Line:
        name, fault = job
        if fault:
            return name, fault
        try:
            samples = recognizer.samples(source(name, recognizer), asked)
            return name, recognizer.recognize_samples([samples], asked)
        except WarpwordError as error:
            return name, error
        except Exception as error:  # its message may quote the audio, and other files are waiting
            problem = f"recognition failed with {type(error).__name__}"
            return name, WarpwordError(problem, "internal")

    # Where the caller did not list the files, their order does not tell which line is whose.
    named = [name for name, _ in jobs] != list(names)
    failed, pool = False, ThreadPoolExecutor(os.cpu_count())
    try:
        for name, result in _with_progress(pool.map(one, jobs), len(jobs)):
            failed |= isinstance(result, WarpwordError)
            _print(name, result, as_json, named)
    finally:
        pool.shutdown(cancel_futures=True)
    return int(failed)
