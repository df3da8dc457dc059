"""Transcribe unlabelled speech with Whisper, so that training hears many more voices."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import torch
from tqdm import tqdm

from warpword.model.store.atomic import atomic_write
from warpword.training.data.manifests import Clip
from warpword.training.fit.optimiser import quickest_dtype

TEACHER = "openai/whisper-base"
SOURCE = "teacher"
RATE_HZ = 16_000  # Whisper's, and the corpus's
# Whisper spends as long on one sentence as on 30 s, so it is given several at once.
WINDOW_SAMPLES = 29 * RATE_HZ
PAUSE = np.zeros(RATE_HZ // 3, np.float32)
BATCH_WINDOWS, MAX_TOKENS = 24, 110


def windows(clips: Sequence[Clip]) -> Iterator[np.ndarray]:
    """The clips end to end, as many at a time as fit."""
    parts = list[np.ndarray]()
    for clip in clips:
        samples, _ = soundfile.read(clip.path, dtype="float32")
        if parts and sum(map(len, parts)) + len(samples) > WINDOW_SAMPLES:
            yield np.concatenate(parts)
            parts = []
        parts += [samples, PAUSE]
    if parts:
        yield np.concatenate(parts)


@cache
def _whisper() -> Callable[[list[np.ndarray]], list[str]]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    dtype = quickest_dtype(torch.zeros(0))
    model = WhisperForConditionalGeneration.from_pretrained(TEACHER, dtype=dtype)
    processor = WhisperProcessor.from_pretrained(TEACHER)
    # With no numerals to write, it spells numbers out as they were said.
    numerals = [n for text, n in processor.tokenizer.get_vocab().items() if re.search(r"\d", text)]
    settings = model.generation_config
    settings.suppress_tokens = [*settings.suppress_tokens, *numerals]
    settings.max_length = MAX_TOKENS

    def transcribe(batch: list[np.ndarray]) -> list[str]:
        heard = processor(batch, sampling_rate=RATE_HZ, return_tensors="pt").input_features
        tokens = model.generate(heard.to(dtype), language="en", task="transcribe")
        return processor.batch_decode(tokens, skip_special_tokens=True)

    return transcribe


def label(clips: Sequence[Clip], folder: Path) -> Iterator[Clip]:
    """Model-labelled runs of sentences. Batches already in `folder` are kept, so a run resumes."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = list[Path]()
    for samples in windows(clips):
        paths.append(folder / f"{len(paths):05}.flac")
        soundfile.write(paths[-1], samples.clip(-1, 1), RATE_HZ)
    for first in tqdm(range(0, len(paths), BATCH_WINDOWS), "labelling", disable=None):
        batch = paths[first : first + BATCH_WINDOWS]
        if not (saved := batch[0].with_suffix(".json")).exists():
            texts = _whisper()([soundfile.read(path, dtype="float32")[0] for path in batch])
            with atomic_write(saved) as file:
                file.write(json.dumps(texts).encode())
        for path, text in zip(batch, json.loads(saved.read_bytes()), strict=True):
            if words := re.findall(r"[^\W\d_]+(?:'[a-z]+)?", text.lower()):
                yield Clip(path, " ".join(words), f"{SOURCE}-{path.stem}")
