"""CPU time of the Python API: beside the peers, on browser formats and on large inputs."""

import io
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import av
import numpy as np
import soundfile

from benchmarks.common import Row, card_numbers, clips, cpu_ms, glued, median_ms, wav
from benchmarks.fixtures import FORMS, PIN
from benchmarks.peers import PocketSphinx, Whisper, prepared
from warpword import Grammar, Recognizer
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.decoding.explanation import explain
from warpword.model.enrolment import enrol
from warpword.model.enrolment.examples import loudest_speech
from warpword.model.language.pronunciations import pronunciations
from warpword.model.options import Options
from warpword.model.store.modelfile import Model
from warpword.training.data.augment import trim

WHISPER_CLIPS = 12

recognizer = Recognizer.load()


def beside_peers() -> Iterator[Row]:
    whisper = Whisper("tiny")
    for name in ("fsdd-test", "test-digits", "test-strings"):
        files = [prepared(*soundfile.read(clip.path)) for clip in clips(name)]
        engines = recognizer.recognize, PocketSphinx(one_digit=name != "test-strings")
        engines[0](files[0])
        # Three passes each, in turn, so that drift falls on both.
        passes = [[[cpu_ms(partial(e, file)) for file in files] for e in engines] for _ in range(3)]
        times = np.median(passes, axis=0)
        tiny = [cpu_ms(partial(whisper, file)) for file in files[:: len(files) // WHISPER_CLIPS]]
        for average in (np.median, np.mean):
            ours, sphinx, slow = map(average, (*times, tiny))
            ratios = f"{sphinx:.1f} ({sphinx / ours:.1f}x)", f"{slow:.0f} ({slow / ours:.0f}x)"
            yield [f"{name}, {average.__name__}", f"{ours:.2f}", *ratios]


def by_length() -> Iterator[Row]:
    speech = np.concatenate([load_audio(clip.path) for clip in clips("test-strings")])
    for seconds in (3, 10, 30, 100, 300):
        work = partial(recognizer.recognize, wav(np.resize(speech, seconds * RATE_HZ)))
        took = cpu_ms(work, 3)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield [seconds, f"{took:.1f}", f"{took / seconds:.2f}", f"{peak:.1f}"]


def by_grammar() -> Iterator[Row]:
    rng, numbers = np.random.default_rng(0), card_numbers(20)
    others = ("".join(map(str, row)) for row in rng.integers(10, size=(99_980, 16)))
    mistyped = [f"{number[:-1]}{(int(number[-1]) + 1) % 10}" for number in numbers]
    right, wrong = ([wav(glued(number)) for number in group] for group in (numbers, mistyped))
    dates = [clip.path.read_bytes() for clip in clips("test-dates")]
    spoken = clips("test-words")[::4]
    words = [clip.path.read_bytes() for clip in spoken]
    typed = [clip.text for clip in spoken]
    typed += [word for clip in clips("train") for word in clip.words if len(word) > 4]
    by_sound = {pronunciations(word)[0]: word for word in typed if pronunciations(word)}
    choices = list(by_sound.values())[:1000]
    listed = partial(Grammar, values=[*numbers, *others])
    cases: dict[str, tuple[Callable[[], Grammar], list[bytes]]] = {
        "`card`": (partial(Grammar, "card"), right),
        "`card`, misspoken": (partial(Grammar, "card"), wrong),
        "100,000 values": (listed, right),
        "100,000 values, none of them said": (listed, wrong),
        "`date`": (partial(Grammar, "date"), dates),
        "1,000 typed choices": (partial(Grammar, choices=choices), words),
    }
    for name, (build, files) in cases.items():
        work = partial(recognizer.recognize, grammar=build())
        first = cpu_ms(build) + cpu_ms(partial(work, files[0]))
        passes = [[median_ms(one, files) for one in (work, recognizer.recognize)] for _ in range(3)]
        asked, plain = np.median(passes, axis=0)
        yield [name, f"{first:.0f}", f"{asked:.1f}", f"{plain:.1f}", f"{asked / plain:.1f}"]


def _decoded(data: bytes) -> list[np.ndarray]:
    with av.open(io.BytesIO(data), "r") as file:
        file.streams.audio[0].codec_context.thread_count = 1
        return [frame.to_ndarray() for frame in file.decode(audio=0)]


def formats() -> Iterator[Row]:
    pin = soundfile.read(PIN, dtype="float32")[0]
    for name in ("webm chrome", "mp4 safari"):
        data = FORMS[name](pin)
        works = (
            partial(recognizer.recognize, data),
            partial(_decoded, data),
            partial(recognizer.recognize, load_audio(data), RATE_HZ),
        )
        whole, decoding, reading = np.median([[cpu_ms(w, 9) for w in works] for _ in range(5)], 0)
        yield [name, *(f"{ms:.2f}" for ms in (whole, decoding, 2 * decoding + reading))]


def large_cases() -> Iterator[Row]:
    """Each enrolled word is two recorded words in a row, of which it gets one example."""
    rng, words = np.random.default_rng(0), [load_audio(clip.path) for clip in clips("test-words")]
    words = [word for word in words if recognizer.recognize(word, RATE_HZ).status != "no_speech"]
    pairs = rng.integers(len(words), size=(1100, 2))
    examples = [
        enrol.Example(
            f"w{n}", np.concatenate([trim(words[i] / words[i].std(), 30, 3) for i in pair]), ""
        )
        for n, pair in enumerate(pairs)
    ]
    examples = [one for one in examples if loudest_speech(recognizer, one)][:1000]
    few = [example._replace(label=f"w{n // 5}") for n, example in enumerate(examples[:50])]
    yield [
        "Enrol 10 words, 5 examples each",
        f"{cpu_ms(partial(enrol.enroll, recognizer, few), 3):.0f}",
    ]
    made: list[Model] = []
    took = cpu_ms(lambda: made.append(enrol.enroll(recognizer, examples)[0]))
    yield ["Enrol 1,000 words", f"{took:.0f}"]
    work = partial(Recognizer(made[0]).recognize, rate=RATE_HZ, grammar="word")
    yield [
        "Recognise one of the 1,000",
        f"{median_ms(work, (e.samples for e in examples[:50])):.1f}",
    ]
    speech = np.concatenate([load_audio(clip.path) for clip in clips("test-strings")])
    for seconds in (3, 60):
        arguments = recognizer, speech[: seconds * RATE_HZ], Options()
        yield [f"Explain {seconds} s of digits", f"{cpu_ms(partial(explain, *arguments), 3):.1f}"]
