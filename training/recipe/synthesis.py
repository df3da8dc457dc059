"""Make manifests of synthetic speech. Clips already on disk are kept, so a run resumes."""

import random
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from joblib import cpu_count
from tqdm import tqdm

from warpword.training.data.manifests import Clip, write_manifest
from warpword.training.recipe import phrases, voices

RATE_HZ = 16_000
HELD_OUT = ("dev", "test")  # in Kokoro voices that training never hears, at a normal pace
VOICES = {
    "piper": voices.PIPER_VOICES,
    "flite": voices.FLITE_VOICES,
    "espeak": voices.ESPEAK_VARIANTS,
}
# Kokoro spends as long on the silence round a phrase as on two words, so it says several at once.
KOKORO_WORDS = 7
AMERICAN_WEIGHT = 3


def kokoro_voices(folder: Path, split: str) -> list[Path]:
    """The voices of `train`, `dev` or `test`; no voice is in two of them."""
    splits = ("train",) * 3 + ("dev",) + ("train",) * 4 + ("test",)
    files = sorted(folder.glob("*.bin"))
    return [file for i, file in enumerate(files) if splits[i % len(splits)] == split]


def _clip(folder: Path, name: str, voice_folder: Path, seed: int, index: int) -> Clip:
    rng, held_out = random.Random(f"{seed}-{name}-{index}"), name in HELD_OUT
    shares = phrases.HELD_OUT if held_out else phrases.TAUGHT
    kind, phrase = phrases.draw(rng, shares)
    text = phrase.text + rng.choice("....?!")
    while name == "kokoro" and len(text.split()) < KOKORO_WORDS:
        text += f" {phrases.draw(rng, shares)[1].text}{rng.choice('....?!')}"
    if name in VOICES:
        engine, voice = name, rng.choice(VOICES[name])
        speak = partial(getattr(voices, name), text, rng, voice)
    else:
        files = kokoro_voices(voice_folder, name if held_out else "train")
        (first,) = rng.choices(files, [AMERICAN_WEIGHT if f.name[0] == "a" else 1 for f in files])
        engine, voice = "kokoro", first.stem
        files.sort(key=lambda file: file != first)
        speak = partial(voices.kokoro, text, rng, files, plain=held_out)
    path = folder / name / f"{index:05}.flac"
    if not path.exists():
        samples = soxr.resample(*speak(), RATE_HZ)
        unfinished = path.with_suffix(".part")
        soundfile.write(unfinished, 0.7 * samples / np.abs(samples).max(), RATE_HZ, format="FLAC")
        unfinished.rename(path)
    clip = Clip(path, re.sub("[,.?!]", "", text), f"{engine}-{voice}")
    return replace(clip, kind=kind, value=phrase.value) if held_out else clip


def synthesise(folder: Path, sizes: Mapping[str, int], voice_folder: Path, seed: int) -> None:
    """Write so many clips, and a manifest, for each engine or held-out split in `sizes`."""
    for name, size in sizes.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(cpu_count()) as pool:
            clips = pool.map(partial(_clip, folder, name, voice_folder, seed), range(size))
            write_manifest(folder / f"{name}.csv", tqdm(clips, name, size, disable=None))
