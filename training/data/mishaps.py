"""What happens to speech on a call. Some of it a model must hear through; the rest breaks words.

Each mishap takes clean speech with its word times, and what was heard of it through a channel. It
returns both, and may change the second in place. A broken word is labelled `BROKEN`.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from warpword.model.acoustic.architecture import HOP_SAMPLES, WINDOW_SAMPLES
from warpword.model.audio.load import RATE_HZ
from warpword.model.dtw.inventory import BROKEN
from warpword.training.data import sounds
from warpword.training.data.speech import Speech, loudness_db, rms

# The share of a word that may be lost without harm, and the share that surely breaks it.
HARMLESS_LOSS, BREAKING_LOSS = 0.1, 0.3
AUDIBLE_DB = 35
PACKET_SAMPLES = 160
RAMP_SAMPLES = 80

Heard = tuple[Speech, np.ndarray]
Mishap = Callable[[Generator, Speech, np.ndarray], Heard]


def _samples(rng: Generator, least_seconds: float, most_seconds: float) -> int:
    return int(rng.uniform(least_seconds, most_seconds) * RATE_HZ)


def _gain(rng: Generator, least_db: float, most_db: float) -> float:
    return 10 ** (rng.uniform(least_db, most_db) / 20)


def _progress(speech: Speech, word: int) -> tuple[np.ndarray, np.ndarray]:
    """Places in a word, and the share of it said by each. Loud hops count for more."""
    start, stop = speech.spans[word]
    weights = (loudness_db(speech.samples[start:stop]) + AUDIBLE_DB).clip(1e-3)
    said = np.append(0, weights.cumsum())
    return start + HOP_SAMPLES * np.arange(len(said)), said / max(said[-1], 1e-3)


def _place(speech: Speech, word: int, share: float) -> int:
    places, said = _progress(speech, word)
    return int(np.interp(share, said, places))


def _without(speech: Speech, start: int, stop: int) -> Speech | None:
    """The speech, relabelled for the loss of a stretch. None if that leaves a word in doubt."""
    words = list(speech.words)
    for word in np.flatnonzero((speech.spans[:, 0] < stop) & (speech.spans[:, 1] > start)).tolist():
        before, after = np.interp([start, stop], *_progress(speech, word))
        if after - before >= BREAKING_LOSS:
            words[word] = BROKEN
        elif after - before > HARMLESS_LOSS:
            return None
    return speech._replace(words=tuple(words))


def _cover(rng: Generator, speech: Speech, size: int) -> tuple[Speech, slice]:
    """Choose a stretch round some part of a word. It is empty if none gives a clear label."""
    for _ in range(3):
        middle = _place(speech, int(rng.integers(len(speech.spans))), rng.uniform(0.15, 0.85))
        start = max(0, middle - size // 2)
        if relabelled := _without(speech, start, start + size):
            return relabelled, slice(start, start + size)
    return speech, slice(0, 0)


def _conceal(rng: Generator, heard: np.ndarray, lost: slice) -> None:
    """Fill lost packets as receivers do: with zeros, faint noise, or the last sound repeated."""
    draw, size = rng.random(), len(heard[lost])
    if draw < 0.55 or lost.start < PACKET_SAMPLES:
        heard[lost] = 0
    elif draw < 0.65:
        heard[lost] = rng.standard_normal(size) * rms(heard) * _gain(rng, -50, -25)
    else:
        period = rng.choice([PACKET_SAMPLES, int(rng.integers(40, PACKET_SAMPLES))])
        fade = (1 - np.arange(size) / rng.choice([480, 960, 8000])).clip(0)
        heard[lost] = np.resize(heard[lost.start - period : lost.start], size) * fade


def long_loss(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    speech, lost = _cover(rng, speech, _samples(rng, 0.11, 0.32))
    _conceal(rng, heard, lost)
    return speech, heard


def key_tone(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """Some telephones mute the microphone while a key is down, and some do not."""
    speech, covered = _cover(rng, speech, _samples(rng, 0.12, 0.45))
    muted = rng.random() < 0.4
    level = rms(heard[covered]) * _gain(rng, -8 if muted else 3, 20)
    heard[covered] = heard[covered] * (not muted) + level * sounds.key(rng, len(heard[covered]))
    return speech, heard


def cut_short(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """The recording starts or ends in the middle of a word."""
    lost, words = rng.uniform(0.38, 0.8), speech.words
    if rng.random() < 0.6:
        start, stop, words = _place(speech, 0, lost), len(heard), (BROKEN, *words[1:])
    else:
        start, stop, words = 0, _place(speech, -1, 1 - lost), (*words[:-1], BROKEN)
    if stop - start < 3 * WINDOW_SAMPLES:
        return speech, heard
    return speech.cut(start, stop)._replace(words=words), heard[start:stop]


def wrong_rate(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """Samples taken for half or twice their true rate."""
    speed = float(rng.choice([0.5, 2]))
    # Repeating samples leaves some sound in the upper band, as a wide-band original would.
    if speed < 1 and rng.random() < 0.5:
        heard = heard.repeat(2)
    else:
        heard = Speech(heard).sped(speed).samples
    return speech.sped(speed)._replace(words=(BROKEN,) * len(speech.words)), heard


def short_losses(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    for start in range(_samples(rng, 0, 0.5), len(heard), _samples(rng, 0.4, 1.5)):
        _conceal(rng, heard, slice(start, start + _samples(rng, 0.02, 0.04)))
    return speech, heard


def gated_pauses(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """Digital silence between the words, as silence suppression or splicing leaves."""
    margin, kept = _samples(rng, 0, 0.04), np.zeros(len(heard), bool)
    for start, stop in speech.spans:
        kept[max(0, start - margin) : stop + margin] = True
    return speech, heard * kept


def parted_words(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """Digital silence put between words that may have run together, as in a spliced recording."""
    borders = (speech.spans[:-1, 1] + speech.spans[1:, 0]) // 2
    sizes = np.array([_samples(rng, 0.04, 0.35) for _ in borders], int)
    places, delays = borders.repeat(sizes), np.append(0, sizes.cumsum())
    parted = Speech(
        np.insert(speech.samples, places, 0), speech.words, speech.spans + delays[:, None]
    )
    return parted, np.insert(heard, places, 0)


def level_jump(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """One word, or a few, far fainter than the rest. They are still the same words."""
    first = rng.integers(len(speech.spans))
    after = min(len(speech.spans), int(first + rng.choice([1, 1, 1, 3])))
    borders = [0, *(speech.spans[:-1, 1] + speech.spans[1:, 0]) // 2, len(heard)]
    start, stop, gain = borders[first], borders[after], _gain(rng, -38, -8)
    places = np.arange(stop - start)
    ramp = (np.minimum(places, places[::-1]) / RAMP_SAMPLES).clip(0, 1)
    heard[start:stop] *= gain**ramp
    if rng.random() < 0.5:
        floor = rms(heard[start:stop]) * _gain(rng, -35, -12)
        heard += sounds.hiss(rng, len(heard)) * floor
    return speech, heard


def knock(rng: Generator, speech: Speech, heard: np.ndarray) -> Heard:
    """A knock or a key tone in a pause, up to far louder than the speech."""
    size = _samples(rng, 0.02, 0.25)
    sound = (sounds.knock if rng.random() < 0.85 else sounds.key)(rng, size)
    sound = sound * (np.abs(heard).max() / np.abs(sound).max() * _gain(rng, -10, 38))
    edges = np.concatenate([[0], speech.spans.ravel(), [len(heard)]]).reshape(-1, 2)
    pauses = edges[edges[:, 1] - edges[:, 0] > size + WINDOW_SAMPLES]
    if len(pauses):
        start, stop = pauses[rng.integers(len(pauses))]
        heard[rng.integers(start, stop - size) :][:size] += sound
        return speech, heard
    before = size + _samples(rng, 0.02, 0.3)
    heard = Speech(heard).padded(before, 0).samples
    heard[:size] = sound
    return speech.padded(before, 0), heard


# Each with its chance of happening to an example.
HARMLESS: dict[Mishap, float] = {
    level_jump: 0.11, knock: 0.08, gated_pauses: 0.06, parted_words: 0.03, short_losses: 0.05,
}  # fmt: skip
BREAKING: dict[Mishap, float] = {
    long_loss: 0.06, cut_short: 0.03, key_tone: 0.02, wrong_rate: 0.01,
}  # fmt: skip


def befall(rng: Generator, speech: Speech, heard: np.ndarray, damage: float) -> Heard:
    """Perhaps one mishap, if the word times are known. `damage` scales the chances of breaking."""
    draw = rng.random() if len(speech.spans) else 1
    breaking = {mishap: damage * chance for mishap, chance in BREAKING.items()}
    for mishap, chance in (HARMLESS | breaking).items():
        if (draw := draw - chance) < 0:
            return mishap(rng, speech, heard)
    return speech, heard
