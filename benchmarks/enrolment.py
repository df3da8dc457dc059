"""Enrolment on the test manifests, and on long phrases in synthetic voices. Needs espeak-ng."""

import argparse
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import DOCS, Row, clips, table, wav
from warpword import Recognizer
from warpword.model.audio.load import RATE_HZ, load_audio
from warpword.model.dtw.inventory import ENGLISH_DIGITS
from warpword.model.enrolment.enrol import Example, Mode, enroll
from warpword.model.options import Options
from warpword.training.data import sounds
from warpword.training.data.manifests import Clip
from warpword.training.evaluation.report import percent
from warpword.training.evaluation.scores import Outcome, listen, summarise

UNTRAINED = ("yes", "stop", "happy", "marvin", "sheila")
PHRASES = (
    "refrigerator", "congratulations", "representative", "internationalisation", "lights on",
    "lights off", "main menu", "account balance", "good night", "smart mirror",
)  # fmt: skip
VOICES = """m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 Andy Annie Denis Gene Lee Mario
adam anika belinda benjamin caleb david edward linda max paul robert steph travis victor"""
DRAWS = 5
NOISE = Clip(Path(), "")

samples = cache(load_audio)


def enrolled(
    base: Recognizer, examples: Sequence[Clip], mode: Mode = "add", typed: Sequence[str] = ()
) -> Recognizer:
    taught = (Example(clip.text, samples(clip.path), clip.path.name) for clip in examples)
    return Recognizer(enroll(base, taught, mode, typed=typed)[0])


def saved(path: Path, sound: np.ndarray, like: Clip = NOISE) -> Clip:
    path.write_bytes(wav(sound))
    return replace(like, path=path)


def noises(folder: Path) -> list[Clip]:
    """Recorded noises, with digital silence and synthetic white noise, coloured noise and hum."""
    rng, count = np.random.default_rng(0), 3 * RATE_HZ
    made = [rng.standard_normal(count) for _ in range(4)]
    made += [make(rng, count) for make in (sounds.coloured_noise, sounds.hum) for _ in range(8)]
    made = [np.zeros(count), *(x / abs(x).max() * 10 ** rng.uniform(-3, 0) for x in made)]
    return clips("test-noise") + [saved(folder / f"noise-{i}.wav", x) for i, x in enumerate(made)]


def strings(folder: Path, singles: list[Clip], length: int = 5) -> list[Clip]:
    """Single words, shuffled and joined end to end."""
    shuffled = random.Random(0).sample(singles, len(singles))
    return [
        saved(
            folder / f"string-{run[0].path.stem}.wav",
            np.concatenate([samples(clip.path) for clip in run]),
            Clip(Path(), " ".join(clip.text for clip in run)),
        )
        for run in (shuffled[at : at + length] for at in range(0, len(shuffled), length))
    ]


def heard(recognizer: Recognizer, tests: Sequence[Clip], grammar: str = "word") -> list[Outcome]:
    return listen(recognizer, tests, Options(grammar=grammar))


def row(name: str, outcomes: list[Outcome], threshold: float) -> Row:
    at_default = summarise(outcomes, threshold)
    rates = summarise(outcomes, 0)["string_errors"], at_default["refused"]
    accepted = at_default["other_speech_accepted"], at_default["noise_accepted"]
    return [name, *map(percent, (*rates, *accepted))]


def grouped(items: Sequence[Clip], key: Callable[[Clip], object]) -> list[list[Clip]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def real_speech(base: Recognizer, noise: list[Clip], folder: Path) -> Iterator[Row]:
    words, digits = clips("test-words"), clips("test-digits")
    threshold = base.model.calibration.min_confidence
    new = [clip for clip in words if clip.text in UNTRAINED]
    others = [clip for clip in words if clip.text not in UNTRAINED]
    # Enrolment would tell a person to record a silent example again.
    audible = {clip for clip in new if base.recognize(clip.path).status != "no_speech"}
    by_new_word = grouped(new, lambda clip: clip.text)

    def drawn(count: int, word_takes: list[list[Clip]], extra: list[Clip]) -> list[Outcome]:
        outcomes = []
        for seed in range(DRAWS):
            rng, examples, tests = random.Random(seed), [], []
            for takes in word_takes:
                usable = [clip for clip in takes if clip in audible]
                examples += (chosen := rng.sample(usable, min(count, len(usable))))
                tests += [c for c in takes if c.speaker not in {e.speaker for e in chosen}]
            outcomes += heard(enrolled(base, examples), tests + others + extra + noise)
        return outcomes

    yield row("Five new words, 5 other speakers each", drawn(5, by_new_word, []), threshold)
    yield row("The same, with the digits", drawn(5, by_new_word, digits), threshold)
    typed = enrolled(base, [], typed=UNTRAINED)
    yield row("The five words typed, with no examples", heard(typed, words + noise), threshold)
    plentiful = [takes for takes in by_new_word if len(takes) >= 20]
    for count in (1, 3, 5, 10):
        name = f"The {len(plentiful)} with most clips, {count} each"
        yield row(name, drawn(count, plentiful, []), threshold)

    outcomes = []
    for own in grouped(clips("test-enrol"), lambda clip: clip.speaker):
        for take in range(5):
            tests = [takes[take] for takes in grouped(own, lambda clip: clip.text)]
            mine = enrolled(base, [clip for clip in own if clip not in tests])
            outcomes += heard(mine, tests + others[take::20] + noise)
    yield row("Same speaker, 4 a word", outcomes, threshold)

    by_word = grouped(words, lambda clip: clip.text)
    ten = [clip for takes in random.Random(0).sample(by_word, 10) for clip in takes[:5]]
    enrolled(base, ten)
    start = time.perf_counter()
    mine = enrolled(base, ten)
    took = time.perf_counter() - start
    yield row("test-digits, bundled model", heard(base, digits + noise), threshold)
    yield row(
        f"test-digits, ten words added (in {took:.2f} s)", heard(mine, digits + noise), threshold
    )

    before, after, from_strings = [], [], []
    for own in grouped(clips("fsdd-test", "fsdd-train"), lambda clip: clip.speaker):
        examples = [
            clip for takes in grouped(own, lambda c: ENGLISH_DIGITS[c.text]) for clip in takes[-3:]
        ]
        tests = [clip for clip in own if clip not in examples] + noise
        before += heard(base, tests, "digit")
        after += heard(enrolled(base, examples, "adapt"), tests, "digit")
        from_strings += heard(enrolled(base, strings(folder, examples), "adapt"), tests, "digit")
    yield row("FSDD, bundled model", before, threshold)
    yield row("FSDD, adapted to each speaker from 3 takes", after, threshold)
    yield row("FSDD, adapted from those takes joined in fives", from_strings, threshold)


def spoken(
    folder: Path, language: str, words: Sequence[str], voices: list[str], takes: int
) -> list[Clip]:
    made = []
    for voice, word, take in ((v, w, t) for v in voices for w in words for t in range(takes)):
        rng, path = random.Random(f"{voice}{word}{take}"), folder / f"{voice}-{word}-{take}.wav"
        manner = ["-s", str(rng.randint(130, 200)), "-p", str(rng.randint(30, 70))]
        subprocess.run(
            ["espeak-ng", "-v", f"{language}+{voice}", *manner, "-w", path, word], check=True
        )
        made.append(Clip(path, word, voice))
    return made


def synthetic_speech(base: Recognizer, noise: list[Clip], folder: Path) -> Iterator[Row]:
    voices = random.Random(0).sample(VOICES.split(), 35)
    threshold = base.model.calibration.min_confidence
    others = clips("test-words")[::3] + noise
    mine = enrolled(base, spoken(folder, "en", PHRASES, voices[:5], 1))
    tests = spoken(folder, "en", PHRASES, voices[15:], 1)
    yield row("Long words and phrases (synthetic)", heard(mine, tests + others), threshold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--write", action="store_true", help="rewrite the table in the docs")
    asked = parser.parse_args()
    base = Recognizer.load(asked.model)
    with tempfile.TemporaryDirectory() as folder:
        noise, parts = noises(Path(folder)), (real_speech, synthetic_speech)
        rows = (row for part in parts for row in part(base, noise, Path(folder)))
        columns = "Wrong, rejection off", "Refused", "Other words accepted", "Noises accepted"
        table(("Case", *columns), rows, DOCS / "enrolment.md" if asked.write else None)


if __name__ == "__main__":
    main()
