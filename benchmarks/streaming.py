"""Measure live audio: its cost beside whole clips and PocketSphinx, its endings, and under load."""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from benchmarks import conversations, endings
from benchmarks.common import DOCS, Row, card_numbers, clips, cpu_ms, glued, table
from benchmarks.fixtures import PIN
from benchmarks.peers import PEER_RATE_HZ, PocketSphinx
from warpword import Recognizer, Stream
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.streaming.stream import Utterance

CHUNK_SECONDS = 0.2
REPEATS = 9
PEER_HEADER = "Streaming, CPU ms a second|warpword|PocketSphinx|warpword's streams a core"


def _chunks(samples: np.ndarray, rate: int, tail_seconds: int) -> list[bytes]:
    """16-bit PCM, with room tone throughout and after the samples."""
    audio = np.pad(samples, (0, tail_seconds * rate))
    audio = audio + np.random.default_rng(0).normal(0, 3e-4, len(audio))
    data, size = (audio * 32767).astype("<i2").tobytes(), round(2 * rate * CHUNK_SECONDS)
    return [data[at : at + size] for at in range(0, len(data), size)]


def beside_pocketsphinx(recognizer: Recognizer | None = None) -> Iterator[Row]:
    sphinx, engine = PocketSphinx(one_digit=False), recognizer or Recognizer.load()
    strings = [
        (soxr.resample(*soundfile.read(c.path), PEER_RATE_HZ), c) for c in clips("test-strings")
    ]
    cards = (soxr.resample(glued(number), RATE_HZ, PEER_RATE_HZ) for number in card_numbers(8))

    def row(name: str, asked: Iterable[tuple[np.ndarray, dict[str, Any]]]) -> Row:
        calls = [(_chunks(samples, PEER_RATE_HZ, 3), options) for samples, options in asked]
        seconds = sum(len(chunk) for chunks, _ in calls for chunk in chunks) / 2 / PEER_RATE_HZ

        def streamed() -> None:
            for chunks, options in calls:
                stream = Stream(engine, PEER_RATE_HZ, **options)
                for chunk in chunks:
                    stream.feed(chunk)
                    stream.partial()
                if stream.speaking:
                    stream.finish()

        own = cpu_ms(streamed, 3) / seconds
        peer = sum(cpu_ms(partial(sphinx.stream, chunks)) for chunks, _ in calls) / seconds
        return [name, f"{own:.2f}", f"{peer:.1f} ({peer / own:.1f}x)", f"{1000 / own:.0f}"]

    yield row("Any length", ((samples, {}) for samples, _ in strings))
    yield row("With the length", ((x, {"length": len(clip.words)}) for x, clip in strings))
    yield row("`card`", ((samples, {"grammar": "card"}) for samples in cards))


def _cost(recognizer: Recognizer, samples: np.ndarray, **options: Any) -> Row:
    chunks = _chunks(samples, RATE_HZ, 5)

    def streamed() -> Utterance:
        stream = Stream(recognizer, RATE_HZ, **options)
        steps = ((stream.feed(chunk), stream.partial()) for chunk in chunks)
        return next(ended[0] for ended, _ in steps if ended)

    clip = np.frombuffer(b"".join(chunks), "<i2")[: round(streamed().end * RATE_HZ)]
    times = [  # in turns, so that drift falls on both
        [cpu_ms(streamed), cpu_ms(lambda: recognizer.recognize(clip, RATE_HZ, **options))]
        for _ in range(REPEATS)
    ]
    live, whole = np.median(times, axis=0)
    return [f"{len(clip) / RATE_HZ:.0f}", f"{live:.1f}", f"{whole:.1f}", f"{live / whole:.1f}"]


def beside_whole_clips(recognizer: Recognizer) -> Iterator[Row]:
    pin, card, expiry = (load_audio(PIN.with_stem(name)) for name in ("pin", "card", "expiry"))
    words = recognizer.align(card, conversations.CARD, RATE_HZ)
    groups = np.split(card, [round(word.start * RATE_HZ) for word in words[4::4]])
    slow = np.concatenate([np.pad(group, (0, 3 * RATE_HZ)) for group in groups])
    yield ["A PIN, `length=4`", *_cost(recognizer, pin, length=4)]
    yield ["An expiry date", *_cost(recognizer, expiry, grammar="expiry")]
    yield ["A card", *_cost(recognizer, card, grammar="card")]
    yield ["A card, with pauses of 3 s", *_cost(recognizer, slow, grammar="card")]
    yield ["36 digits, `length=36`", *_cost(recognizer, np.tile(pin, 9), length=36)]
    yield ["128 digits, any length", *_cost(recognizer, np.tile(card, 8))]


def main() -> None:
    names = ("cost", "endings", "load", "peer")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.streaming", description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--dev", action="store_true", help="measure endings on dev.csv")
    parser.add_argument("--write", action="store_true", help="rewrite the tables in the docs")
    asked = parser.parse_args()
    recognizer = Recognizer.load(asked.model)
    tables = {
        "cost": (
            "Utterance|Seconds|Stream, CPU ms|Whole clip|Ratio",
            beside_whole_clips(recognizer),
        ),
        "endings": ("|".join(["Caller", *endings.SETTINGS]), endings.rows(recognizer, asked.dev)),
        "load": ("Conversations|Result", conversations.rows(recognizer, asked.model)),
        "peer": (PEER_HEADER, beside_pocketsphinx(recognizer)),
    }
    for name in asked.only:
        header, rows = tables[name]
        page = DOCS / ("performance.md" if name == "peer" else "streaming.md")
        table(header.split("|"), rows, page if asked.write else None)


if __name__ == "__main__":
    main()
