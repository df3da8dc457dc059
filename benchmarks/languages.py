"""The steps of docs/languages.md, on words that the model never learned. Needs espeak-ng.

The corpus has no other language. So one case is Gujarati in synthetic voices, and the other is real
English words that were kept out of training. Enrolment, calibration and the test each have their
own clips, and the test's speakers are in neither of the others.
"""

import argparse
import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import DOCS, Row, clips, table
from benchmarks.enrolment import VOICES, grouped, samples, saved, spoken
from warpword import Recognizer, cli
from warpword.model.audio.load import RATE_HZ
from warpword.model.options import Options
from warpword.training.data import augment
from warpword.training.data.manifests import Clip, write_manifest
from warpword.training.evaluation.report import percent
from warpword.training.evaluation.scores import listen, summarise

DIGITS = ("શૂન્ય", "એક", "બે", "ત્રણ", "ચાર", "પાંચ", "છ", "સાત", "આઠ", "નવ")
OTHER_WORDS = """હા ના આભાર નમસ્તે ફરીથી મદદ ખાતું પૈસા બંધ શું ઘર પાણી આજે કાલે સારું નહીં કેમ ફોન નામ બેંક
હું તમે અને પણ જાઓ આવો રાહ ખોટું સાચું દિવસ રાત કામ વાત ભાઈ ગામ દૂધ હાથ મોટું નવું થોડું"""
UNTRAINED = ("dog", "house", "wow", "yes", "stop", "happy")
LENGTH, TEST_STRINGS = 6, 200
SNR_DB = 25


class Part(NamedTuple):
    words: list[Clip]
    others: list[Clip]


class Case(NamedTuple):
    name: str
    flags: list[str]  # that name the digits
    enrolment: Part
    calibration: Part
    test: Part
    by_speaker: bool  # whether each speaker said every word


def gujarati(folder: Path) -> Case:
    voices, rng = random.Random(0).sample(VOICES.split(), 35), np.random.default_rng(0)

    def called(clip: Clip) -> Clip:
        sound = np.pad(augment.respeak(rng, samples(clip.path)), RATE_HZ // 8)
        sound = augment.add_noise(sound, rng.standard_normal(len(sound), np.float32), SNR_DB)
        return saved(clip.path.with_stem(f"call-{clip.path.stem}"), augment.telephone(sound), clip)

    def part(voices: list[str], others: Sequence[str]) -> Part:
        said = spoken(folder, "gu", DIGITS, voices, 2), spoken(folder, "gu", others, voices[:8], 1)
        return Part(*(list(map(called, some)) for some in said))

    others = OTHER_WORDS.split()
    parts = part(voices[:10], others[:12]), part(voices[10:20], others[12:20])
    flags = ["--digits", ",".join(DIGITS)]
    return Case("Gujarati (synthetic)", flags, *parts, part(voices[20:], others[20:]), True)


def english() -> Case:
    """Words that the model lacks come only a few from each speaker."""
    pool = [*clips("test-words"), *(c for c in clips("train", "dev") if c.text in UNTRAINED[:3])]
    speakers = sorted({clip.speaker for clip in pool})
    random.Random(0).shuffle(speakers)
    parts = (
        Part([c for c in own if c.text in UNTRAINED], [c for c in own if c.text not in UNTRAINED])
        for own in ([c for c in pool if c.speaker in speakers[i::3]] for i in range(3))
    )
    return Case("Six English words (real)", [], next(parts), next(parts), next(parts), False)


def unnamed(case: Case) -> Case:
    """With labels that spell nothing, enrolment has only the sound, as in another language."""

    def renamed(part: Part) -> Part:
        return part._replace(words=[replace(c, text=f"zq{c.text}") for c in part.words])

    enrolment, calibration, test = map(renamed, (case.enrolment, case.calibration, case.test))
    return Case("The same, unnamed", case.flags, enrolment, calibration, test, case.by_speaker)


def strings(folder: Path, case: Case, words: list[Clip], count: int | None = None) -> list[Clip]:
    """Single words, trimmed and joined with short pauses. Without a `count`, each is used once."""
    rng, made = random.Random(0), []
    pools = grouped(words, lambda clip: case.by_speaker and clip.speaker)
    runs: Iterable[Sequence[Clip]]
    if count:
        runs = (rng.choices(rng.choice(pools), k=LENGTH) for _ in range(count))
    else:
        shuffled = (rng.sample(pool, len(pool) // LENGTH * LENGTH) for pool in pools)
        runs = batched(chain.from_iterable(shuffled), LENGTH, strict=True)
    folder.mkdir()
    for number, said in enumerate(runs):
        pieces = []
        for clip in said:
            word = augment.trim(samples(clip.path), 35, 3)
            pieces += [0.5 * word / abs(word).max(), np.zeros(rng.randint(240, 1200))]
        label = Clip(Path(), " ".join(clip.text for clip in said), said[0].speaker)
        made.append(saved(folder / f"{number}.wav", np.concatenate(pieces), label))
    return made


def warpword(*arguments: object) -> None:
    with redirect_stdout(StringIO()):
        if cli.main(list(map(str, arguments))):
            raise SystemExit(f"warpword {arguments[0]} failed")


def steps(case: Case, folder: Path, base: list[object], epochs: int, scratch: int) -> Iterator[Row]:
    folder.mkdir()
    tests = strings(folder / "tests", case, case.test.words, TEST_STRINGS)
    # Calibration takes calls to be independent. One bad clip in many would pass for many faults.
    calls = strings(folder / "calls", case, case.calibration.words)
    strangers = [
        clip for clip in clips("dev") if len(clip.words) == 1 and clip.text not in UNTRAINED
    ]
    words, lessons, held = (folder / f"{name}.csv" for name in ("words", "lessons", "held"))
    write_manifest(words, case.enrolment.words)
    write_manifest(lessons, [*case.enrolment.words, *case.enrolment.others])
    write_manifest(held, [*calls, *case.calibration.words, *case.calibration.others])

    def row(step: str, model: Path) -> Row:
        mine = Recognizer.load(model)
        threshold, plain = mine.threshold(Options()), Options()
        alone = summarise(listen(mine, case.test.words, plain), threshold)
        glued = summarise(listen(mine, tests, Options(length=LENGTH)), threshold)
        right = alone["first_try"]["right"], glued["first_try"]["right"]
        others = summarise(listen(mine, case.test.others, plain), threshold)
        english = summarise(listen(mine, strangers, plain), threshold)
        accepted = others["other_speech_accepted"], english["other_speech_accepted"]
        return [f"{case.name}, {step}", *map(percent, (*right, glued["wrong_matches"], *accepted))]

    def calibrated(model: Path) -> Path:
        warpword("calibrate", held, "--model", model, "--out", out := model.with_suffix(".fit"))
        return out

    warpword("enroll", words, "--replace", *base, *case.flags, "--out", first := folder / "first")
    yield row("`enroll`", first)
    yield row("and `calibrate`", calibrated(first))
    names = ",".join(sorted({clip.text for clip in case.enrolment.words}))
    training = "train", lessons, "--words", names, *case.flags
    if epochs:
        warpword(*training, "--init", first, "--epochs", epochs, "--out", tuned := folder / "tuned")
        yield row("fine-tuned and calibrated", calibrated(tuned))
    if scratch:
        warpword(*training, "--epochs", scratch, "--out", new := folder / "new")
        yield row("from scratch and calibrated", calibrated(new))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--epochs", type=int, default=12, help="of fine-tuning; 0 skips it")
    parser.add_argument("--scratch", type=int, default=40, help="epochs from nothing; 0 skips it")
    parser.add_argument("--write", action="store_true", help="rewrite the table in the docs")
    asked = parser.parse_args()
    base: list[object] = ["--model", asked.model] if asked.model else []
    with tempfile.TemporaryDirectory() as name:
        cases = [
            (gujarati(Path(name)), asked.epochs, asked.scratch),
            (english(), asked.epochs, asked.scratch),
            (unnamed(english()), asked.epochs, 0),
        ]
        rows = (
            row
            for number, (case, epochs, scratch) in enumerate(cases)
            for row in steps(case, Path(name) / str(number), base, epochs, scratch)
        )
        header = (
            "Single words right",
            "Strings right",
            "Matches wrong",
            "Other words accepted",
            "Words of dev.csv accepted",
        )
        table(("Words and step", *header), rows, DOCS / "languages.md" if asked.write else None)


if __name__ == "__main__":
    main()
