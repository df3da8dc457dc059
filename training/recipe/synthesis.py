"""Make a manifest of synthetic speech. Clips already on disk are kept, so a run resumes."""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from warpword.training.data import Clip, write_manifest
from warpword.training.recipe import voices
from warpword.training.recipe.phrases import phrase

RATE_HZ = 16_000
TRAINING_ENGINES = ("kokoro",) * 6 + ("piper", "piper", "flite", "espeak")


def kokoro_voices(folder: Path, split: str) -> list[Path]:
    """The voices of `train`, `dev` or `test`; no voice is in two of them."""
    splits = ("train",) * 3 + ("dev",) + ("train",) * 4 + ("test",)
    files = sorted(folder.glob("*.bin"))
    return [file for i, file in enumerate(files) if splits[i % len(splits)] == split]


def _clip(folder: Path, split: str, voice_files: list[Path], index: int) -> Clip:
    rng = random.Random(f"{split}-{index}")
    text = phrase(rng)
    engine = TRAINING_ENGINES[index % len(TRAINING_ENGINES)] if split == "train" else "kokoro"
    path = folder / split / f"{index:05}.flac"
    if not path.exists():
        if engine == "kokoro":
            samples, rate = voices.kokoro(text, rng, voice_files)
        else:
            samples, rate = getattr(voices, engine)(text, rng)
        samples = soxr.resample(samples, rate, RATE_HZ)
        unfinished = path.with_suffix(".part")
        soundfile.write(unfinished, 0.7 * samples / np.abs(samples).max(), RATE_HZ, format="FLAC")
        unfinished.rename(path)
    return Clip(path, text[:-1].replace(",", ""), f"{engine}-{split}")


def synthesise(folder: Path, split: str, count: int, voice_folder: Path) -> None:
    """Write `count` clips under `folder`, with a manifest named after the split."""
    (folder / split).mkdir(parents=True, exist_ok=True)
    make = partial(_clip, folder, split, kokoro_voices(voice_folder, split))
    with ProcessPoolExecutor() as pool:
        clips = list(tqdm(pool.map(make, range(count)), f"synthesising {split}", count))
    write_manifest(folder / f"{split}.csv", clips)
