"""Text-to-speech engines. Each turns a phrase into samples and their rate, in a named voice."""

import io
import json
import random
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download

Speech = tuple[np.ndarray, int]

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE_HZ = 24_000
PIPER_VOICES = ("john", "ljspeech")
FLITE_VOICES = ("awb", "rms", "slt", "kal16")
ESPEAK_ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-029", "en-gb-x-rp", "en-gb-x-gbclan")
ESPEAK_VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "klatt", "klatt2")
# Ways of saying teens and tens that eSpeak does not write: "twenny", "sevendy", "thirTEEN".
VARIATIONS = (("ɛnti", "ɛni"), ("nti", "ndi"), ("tiːn", "tˈiːn"))  # noqa: RUF001


def _output(*command: str) -> bytes:
    return subprocess.run(command, capture_output=True, check=True).stdout


def _phonemes(text: str, accent: str, rng: random.Random) -> str:
    clauses = _output("espeak-ng", "-q", "--ipa", "-v", accent, text).decode().splitlines()
    marks = re.findall("[,.?!]", text)
    sounds = " ".join(map(str.__add__, filter(None, map(str.strip, clauses)), marks, strict=False))
    for written, said in VARIATIONS:
        if rng.random() < 0.5:
            sounds = re.sub(written + r"\b", said, sounds)
    return sounds


@cache
def _session(repository: str, name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(hf_hub_download(repository, name), options)


@cache
def _document(repository: str, name: str) -> dict:
    return json.loads(Path(hf_hub_download(repository, name)).read_bytes())


def kokoro(text: str, rng: random.Random, voices: list[Path], plain: bool = False) -> Speech:
    """Speak in the first voice, blended with another; those of other languages lend accents.

    Unless it is `plain`, the speech may be British or Scottish, and is often hurried.
    """
    symbols = _document(KOKORO, "tokenizer.json")["model"]["vocab"]
    accent = "en-us" if plain else rng.choice(["en-us"] * 6 + ["en-gb", "en-gb-scotland"])
    sounds = _phonemes(text, accent, rng)
    ids = [symbols[sound] for sound in sounds if sound in symbols]
    first, second = (
        np.fromfile(voice, np.float32).reshape(-1, 1, 256)[len(ids)]
        for voice in (voices[0], rng.choice(voices[1:]))
    )
    share = rng.uniform(-0.15, 0.5)
    inputs = {
        "input_ids": np.array([[0, *ids, 0]]),
        "style": (1 - share) * first + share * second,
        "speed": np.array([1 if plain else rng.uniform(0.9, 1.35)], np.float32),
    }
    return _session(KOKORO, "onnx/model.onnx").run(None, inputs)[0].ravel(), KOKORO_RATE_HZ


def piper(text: str, rng: random.Random, name: str) -> Speech:
    voice = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    config = _document("rhasspy/piper-voices", voice + ".json")
    symbols = config["phoneme_id_map"]
    sounds = "^" + _phonemes(text, rng.choice(["en-us", "en-us", "en-gb"]), rng)
    ids = [i for sound in sounds if sound in symbols for i in symbols[sound] + symbols["_"]]
    ids += symbols["$"]
    inputs = {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array([0.667, rng.uniform(0.7, 1.15), 0.8], np.float32),
    }
    samples = _session("rhasspy/piper-voices", voice).run(None, inputs)[0]
    return samples.ravel(), config["audio"]["sample_rate"]


def flite(text: str, rng: random.Random, voice: str) -> Speech:
    stretch = f"duration_stretch={rng.uniform(0.7, 1.2):.2f}"
    wav = _output("flite", "-voice", voice, "--setf", stretch, "-t", text, "-o", "/dev/stdout")
    return soundfile.read(io.BytesIO(wav), dtype="float32")


def espeak(text: str, rng: random.Random, variant: str) -> Speech:
    voice = f"{rng.choice(ESPEAK_ACCENTS)}+{variant}"
    speed, pitch = str(rng.randint(130, 230)), str(rng.randint(25, 80))
    wav = _output("espeak-ng", "--stdout", "-v", voice, "-s", speed, "-p", pitch, text)
    return soundfile.read(io.BytesIO(wav), dtype="float32")
