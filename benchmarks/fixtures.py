"""The tests' clips, encoders and loopback servers, for the benchmarks."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from forms import FORMS
from support import PIN, RATE, SEVEN, Server, free_port, running, serving, wait_until

__all__ = [
    "FORMS",
    "PIN",
    "RATE",
    "SEVEN",
    "Server",
    "free_port",
    "running",
    "serving",
    "wait_until",
]
