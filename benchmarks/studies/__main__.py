"""Run studies, and write their tables in docs/studies.md."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module

from benchmarks.common import DOCS, table
from benchmarks.studies.fold import FOLDS, run_study

STUDIES = ("losses", "warps", "pretraining", "pruning", "baselines")
PAGE = DOCS / "studies.md"


def _cell(values: tuple) -> str:
    """The mean over the folds, then each fold's figure."""
    each = ", ".join(value if isinstance(value, str) else f"{value:.1f}" for value in values)
    if not any(isinstance(value, str) for value in values):
        return f"{sum(values) / len(values):.1f} ({each})"
    return values[0] if len(set(values)) == 1 else each


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("names", nargs="+", choices=STUDIES)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        runs = [pool.map(partial(run_study, name), range(FOLDS)) for name in options.names]
        for name, run in zip(options.names, runs, strict=True):
            folds = list(run)
            cells = ((row, zip(*(fold[row] for fold in folds), strict=True)) for row in folds[0])
            header = import_module(f"{__package__}.{name}").HEADER
            table(header, ([row, *map(_cell, columns)] for row, columns in cells), PAGE)


if __name__ == "__main__":
    main()
