"""Measure speed beside the peers, and write the tables of docs/performance.md."""

import argparse

from benchmarks import commands, engine, load, protocols, speed, streaming
from benchmarks.common import DOCS, machine, table

PEERS = ("pocketsphinx", "faster-whisper", "pysdtw", "dtaidistance", "torch", "fastapi", "uvicorn")
TABLES = {
    "peers": (speed.beside_peers, "CPU ms a clip|warpword|PocketSphinx|Whisper tiny"),
    "formats": (speed.formats, "CPU ms, a PIN|warpword|Decoding|Twice that, plus recognition"),
    "streaming": (streaming.beside_pocketsphinx, streaming.PEER_HEADER),
    "protocols": (protocols.rows, protocols.HEADER),
    "service": (load.rows, "One worker|Result"),
    "commands": (commands.rows, "Command line|Seconds|Times the Python API's"),
    "engine": (engine.rows, "CPU ms|warpword|Beside|Speed"),
    "length": (speed.by_length, "Seconds of speech|CPU ms|ms a second|Peak MB of arrays"),
    "grammars": (speed.by_grammar, "Grammar|First use, ms|Then, ms|Plain grammar, ms|Ratio"),
    "large": (speed.large_cases, "Large case|CPU ms"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    names, page = parser.parse_args().only, DOCS / "performance.md"
    table(("Machine", "Versions"), [machine(*PEERS)], page)
    for name in names:
        rows, header = TABLES[name]
        table(header.split("|"), rows(), page)


if __name__ == "__main__":
    main()
