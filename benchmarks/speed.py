"""CPU time of the Python API: beside the peers, by length, by grammar and streaming."""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle

import numpy as np
import soundfile
import soxr

from benchmarks.common import card_number, clips, cpu_ms, machine, median_ms, table, wav
from benchmarks.peers import PEER_RATE_HZ, PocketSphinx, Whisper, prepared
from warpword import Grammar, Recognizer, Stream
from warpword.model.audio import RATE_HZ, load_audio

WHISPER_CLIPS = 12
CHUNK_BYTES = 2 * PEER_RATE_HZ // 5


def beside_peers(recognizer: Recognizer, whisper: Whisper | None) -> Iterator[list[object]]:
    for name, grammar in (
        ("fsdd-test", "digit"),
        ("test-digits", "digit"),
        ("test-strings", "digits"),
    ):
        files = [prepared(*soundfile.read(clip.path)) for clip in clips(name)]
        engines = partial(recognizer.recognize, grammar=grammar), PocketSphinx(grammar == "digit")
        engines[0](files[0])
        # Three passes each, in turn, so that drift falls on both.
        passes = [[median_ms(engine, files) for engine in engines] for _ in range(3)]
        ours, sphinx = np.median(passes, axis=0)
        row: list[object] = [name, f"{ours:.2f}", f"{sphinx:.1f} ({sphinx / ours:.1f}x)", "-"]
        if whisper:
            theirs = median_ms(whisper, files[:: len(files) // WHISPER_CLIPS])
            row[-1] = f"{theirs:.0f} ({theirs / ours:.0f}x)"
        yield row


def by_length(recognizer: Recognizer) -> Iterator[list[object]]:
    speech = np.concatenate([load_audio(clip.path) for clip in clips("test-strings")])
    for seconds in (3, 10, 30, 100, 300):
        work = partial(recognizer.recognize, wav(np.resize(speech, seconds * RATE_HZ)))
        took = cpu_ms(work, 3)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield [seconds, f"{took:.1f}", f"{took / seconds:.2f}", f"{peak:.1f}"]


def by_grammar(recognizer: Recognizer) -> Iterator[list[object]]:
    rng, luhn = np.random.default_rng(0), Grammar(length=16, luhn=True)
    digits = clips("test-digits")
    said = {recognizer.reader.spelled(clip.words): load_audio(clip.path) for clip in digits}
    numbers = [card_number(rng, luhn) for _ in range(20)]
    values = ["".join(map(str, row)) for row in [*numbers, *rng.integers(10, size=(99_980, 16))]]
    mistyped = [[(number[0] + 1) % 10, *number[1:]] for number in numbers]
    right, wrong = (
        [wav(np.concatenate([said[digit,] for digit in number])) for number in group]
        for group in (numbers, mistyped)
    )
    builders: dict[str, Callable[[], Grammar]] = {
        "free loop": Grammar,
        "16 digits, Luhn": partial(Grammar, length=16, luhn=True),
        "100,000 values": partial(Grammar, values=values),
    }
    for name, build in builders.items():
        work = partial(recognizer.recognize, grammar=build())
        yield [name, f"{cpu_ms(build):.1f}", *(f"{median_ms(work, f):.1f}" for f in (right, wrong))]


def streaming(recognizer: Recognizer) -> Iterator[list[object]]:
    """Strings with 3 s of room tone after each, in 200 ms chunks."""
    rng, calls, seconds = np.random.default_rng(0), [], 0.0
    for clip in clips("test-strings"):
        samples = soxr.resample(*soundfile.read(clip.path), PEER_RATE_HZ)
        samples = np.concatenate([samples, rng.normal(0, 3e-4, 3 * PEER_RATE_HZ)])
        data = (samples * 32767).astype("<i2").tobytes()
        calls.append([data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES)])
        seconds += len(samples) / PEER_RATE_HZ
    stream, sphinx = Stream(recognizer, PEER_RATE_HZ), PocketSphinx(one_digit=False)
    for name, work in (
        ("warpword", lambda: [stream.feed(chunk) for call in calls for chunk in call]),
        ("PocketSphinx", lambda: list(map(sphinx.stream, calls))),
    ):
        took = cpu_ms(work, 3) / seconds
        yield [name, f"{took:.2f}", f"{1000 / took:.0f}"]

    chunks, held = cycle([chunk for call in calls for chunk in call]), []
    tracemalloc.start()
    for _ in range(6):
        for _ in range(5 * 600):
            stream.feed(next(chunks))
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    yield ["MB held, every 10 minutes of an hour", np.round(held, 2), ""]


def main() -> None:
    recognizer, whisper = Recognizer.load(), Whisper("tiny") if "--whisper" in sys.argv else None
    print(machine("pocketsphinx"))
    table(
        ("Median CPU ms a clip", "warpword", "PocketSphinx", "Whisper tiny"),
        beside_peers(recognizer, whisper),
    )
    table(
        ("Seconds of speech", "CPU ms", "ms a second", "Peak MB of arrays"), by_length(recognizer)
    )
    table(
        ("Grammar", "Compile ms", "ms, number allowed", "ms, not allowed"), by_grammar(recognizer)
    )
    table(("Streaming", "CPU ms a second", "Real-time streams a core"), streaming(recognizer))


if __name__ == "__main__":
    main()
