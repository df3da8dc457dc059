"""Synthetic sounds that are not speech, so that any model learns to refuse them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import fft

from warpword.model.audio.load import RATE_HZ
from warpword.training.data.speech import rms

KEYPAD_HZ = ((697, 770, 852, 941), (1209, 1336, 1477))
STOCK_SOUNDS, STOCK_SAMPLES = 240, 4 * RATE_HZ


def excerpt(rng: Generator, samples: np.ndarray, count: int) -> np.ndarray:
    """`count` samples from a random place, wrapping round."""
    first = rng.integers(len(samples))
    head = samples[first : first + count]
    rest = np.resize(samples[:count], count - len(head))
    return np.concatenate([head, rest], dtype=np.float32)


def coloured_noise(rng: Generator, count: int) -> np.ndarray:
    size = fft.next_fast_len(count, real=True)
    spectrum = rng.standard_normal(2 * (size // 2 + 1), np.float32).view(np.complex64)
    hertz = fft.rfftfreq(size, 1 / RATE_HZ).astype(np.float32)
    return fft.irfft(spectrum * (hertz + 30) ** rng.uniform(-1.1, 0.3), size)[:count]


def _partials(hertz: np.ndarray, levels: np.ndarray, count: int) -> np.ndarray:
    phases = np.outer(hertz, np.arange(count) * 2 * np.pi / RATE_HZ).astype(np.float32)
    return (levels * (hertz < RATE_HZ / 2)) @ np.sin(phases)


def hum(rng: Generator, count: int) -> np.ndarray:
    base = rng.choice([50, 60, 100, 120, rng.uniform(80, 1200)])
    return _partials(base * np.arange(1, 9), rng.random(8) ** 3, count)


def _note(rng: Generator, count: int) -> np.ndarray:
    pitches = 110 * 2 ** (rng.integers(0, 36, rng.integers(1, 4)) / 12)
    hertz = np.outer(pitches, np.arange(1, 7)).ravel()
    decay = np.exp(-np.arange(count) * rng.uniform(0, 8) / RATE_HZ)
    return _partials(hertz, rng.random(len(hertz)) ** 2, count) * decay


def key(rng: Generator, count: int) -> np.ndarray:
    return _partials(np.array([rng.choice(group) for group in KEYPAD_HZ]), np.ones(2), count)


def _breath(rng: Generator, count: int) -> np.ndarray:
    return coloured_noise(rng, count) * np.hanning(count)


def knock(rng: Generator, count: int) -> np.ndarray:
    """A click, a burst of noise or a ringing thump, dying away."""
    sound = coloured_noise(rng, count)
    if rng.random() < 0.4:
        ringing = _partials(rng.uniform(60, (300, 900, 2500)), rng.random(3), count)
        sound = ringing + sound * rng.uniform(0, 0.5) / rms(sound)
    return sound * np.exp(-np.arange(count) / rng.uniform(3, 500))


def _music(rng: Generator, count: int) -> np.ndarray:
    """Two parts at different paces, over a drum."""
    beat, samples = int(rng.uniform(0.12, 0.35) * RATE_HZ), np.zeros(count, np.float32)
    for event, size in ((_note, beat), (_note, 4 * beat), (knock, 2 * beat)):
        part = np.concatenate([event(rng, size) for _ in range(count // size + 1)])[:count]
        samples += part * (rng.random() / rms(part))
    return samples


def non_speech(rng: Generator, count: int) -> np.ndarray:
    """Steady noise, hum or music, or a run of notes, keypad tones, breaths or knocks."""
    kind = rng.integers(9)
    if kind < 5:
        return (coloured_noise, coloured_noise, hum, _music, _music)[kind](rng, count).astype(
            np.float32
        )
    event, samples, at = (_note, key, _breath, knock)[kind - 5], np.zeros(count, np.float32), 0
    while at < count:
        size = int(rng.uniform(0.08, 0.7) * RATE_HZ)
        samples[at : at + size] = event(rng, size)[: count - at]
        at += size + int(max(0, rng.uniform(-0.2, 0.6)) * RATE_HZ)
    return samples


@cache
def _stock(make: Callable[[Generator, int], np.ndarray], number: int) -> np.ndarray:
    samples = make(np.random.default_rng(number), STOCK_SAMPLES)
    return (samples / rms(samples)).astype(np.float32)


def hiss(rng: Generator, count: int) -> np.ndarray:
    """Like `coloured_noise` at unit level, but cut from a stock, which is far quicker."""
    return excerpt(rng, _stock(coloured_noise, int(rng.integers(STOCK_SOUNDS // 4))), count)


def stock_sound(rng: Generator, count: int) -> np.ndarray:
    """The same for `non_speech`."""
    return excerpt(rng, _stock(non_speech, int(rng.integers(STOCK_SOUNDS))), count)


def room(rng: Generator) -> np.ndarray:
    """The impulse response of a plain room."""
    count = int(rng.uniform(0.1, 0.5) * RATE_HZ)
    response = 0.05 * rng.standard_normal(count) * np.exp(-7 * np.arange(count) / count)
    response[0] = 1
    return response.astype(np.float32)
