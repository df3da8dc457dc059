"""Find and cancel the caller's own echo: a faint copy of the whole signal, at one delay.

Adding a delayed copy ripples the spectrum, and the ripple is a spike in the cepstrum at that delay.
A word that is merely said twice has another waveform each time, and gives no spike.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from warpword.model.acoustic.architecture import FRAME_SAMPLES
from warpword.model.decoding.damage.scene import Scene
from warpword.model.decoding.levels import core, frame_levels, frames_of

# The delays that are looked for, 0.06 to 0.7 s, in blocks that each have their own noise level.
SHORTEST_SAMPLES, BLOCK_SAMPLES, BLOCKS = 480, 640, 8
LONGEST_SAMPLES = SHORTEST_SAMPLES + BLOCKS * BLOCK_SAMPLES
LONGEST_FRAMES = LONGEST_SAMPLES // FRAME_SAMPLES
SEARCHED_FRAMES = 500  # the delay is the same throughout, so ten seconds are enough
FFT_STEP = 4096  # multiples of it transform quickly, and three hold twice the longest delay
SPIKE = 6.7  # times the mean of its block; four in five clips with no echo stay under it
LIFT_DB = 20  # pauses, where the echo is alone, are turned up by this much for the search
LOUDEST_DB, RESIDUE_DB = -13, -20  # an echo against its source, before and after cancelling
REPEAT_DB = -6  # a word heard twice needs to fall only this far to be suspect
FALL_DB, FALLEN_FRAMES = 2.5, 5  # cancelling a true echo makes so many frames so much quieter
HOP, ROUNDS = 256, 2
WEIGHT_FLOOR = 0.005  # of the source's peak power, so that no silent place outweighs all the rest
WINDOW = np.sin(np.pi * np.arange(2 * HOP) / (2 * HOP)).astype(np.float32)


def may_have_echo(scene: Scene, levels: list[float]) -> bool:
    """Whether anything came soon after a far louder sound, or after its louder self."""
    return any(
        later.symbol == sound.symbol and later.level < sound.level + REPEAT_DB
        for at, sound in enumerate(scene.sounds)
        for later in scene.sounds[at + 1 : at + 3]
    ) or any(
        level < max(levels[max(0, start - LONGEST_FRAMES) : end], default=-np.inf) + LOUDEST_DB
        for start, end, level, *_ in scene.sounds + scene.rivals
    )


def echo_delay(samples: np.ndarray, levels: np.ndarray) -> int | None:
    """In samples."""
    first = max(0, int(levels.argmax()) - SEARCHED_FRAMES // 2)
    span = slice(first, first + SEARCHED_FRAMES)
    gains = (10 ** ((levels[span] - levels.max()) / 10) + 10 ** (-LIFT_DB / 10)) ** -0.5
    frames = frames_of(samples)[: len(levels)][span]
    evened = ((frames - frames.mean(1, keepdims=True)) * gains[:, None]).ravel()
    size = max(3, len(evened) // FFT_STEP + 1) * FFT_STEP
    power = np.abs(np.fft.rfft(evened, size)) ** 2
    cepstrum = np.fft.irfft(np.log(power + 1e-6 * power.mean() + 1e-30))
    blocks = np.abs(cepstrum[SHORTEST_SAMPLES:LONGEST_SAMPLES]).reshape(BLOCKS, -1)
    heights = (blocks / (blocks.mean(1, keepdims=True) + 1e-9)).ravel()
    if heights.max() < SPIKE:
        return None
    return SHORTEST_SAMPLES + int(heights.argmax())


def _spectra(samples: np.ndarray) -> np.ndarray:
    """(windows, frequencies)."""
    padded = np.pad(samples, (HOP, HOP + -len(samples) % HOP))
    return np.fft.rfft(sliding_window_view(padded, 2 * HOP)[::HOP] * WINDOW)


def _smoothed(values: np.ndarray) -> np.ndarray:
    """Each frequency together with its neighbours."""
    return values + np.roll(values, 1, -1) + np.roll(values, -1, -1)


def cancelled(samples: np.ndarray, delay: int) -> np.ndarray:
    """Subtract, at each frequency, what the signal `delay` samples earlier predicts.

    This is weighted linear prediction, as used against reverberation. Each round gives more weight
    to the places where little is left, which is where the caller is not talking over the echo.
    """
    cleaned = samples - samples.mean()
    left = heard = _spectra(cleaned)
    for _ in range(ROUNDS):
        source = _spectra(np.pad(cleaned, (delay, 0))[: len(samples)])
        power = np.abs(source) ** 2
        weights = 1 / (_smoothed(np.abs(left) ** 2) + WEIGHT_FLOOR * power.max(0) + 1e-20)
        scale = _smoothed((weights * power).sum(0)) + 1e-9
        left = heard - source * (_smoothed((weights * heard * source.conj()).sum(0)) / scale)
        windows = np.fft.irfft(left) * WINDOW
        cleaned = (windows[:-1, HOP:] + windows[1:, :HOP]).ravel()[: len(samples)]
    return cleaned.astype(np.float32)


def without_echo(samples: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The samples with the echo cancelled, and for each frame the most that may be left of it."""
    if (delay := echo_delay(samples, levels)) is None:
        return None
    cleaned = cancelled(samples, delay)
    fallen = levels - frame_levels(cleaned)[: len(levels)] > FALL_DB
    if fallen.sum() < FALLEN_FRAMES:
        return None
    # The delay is not a whole number of frames, and a room draws the echo out.
    before = np.pad(levels, (delay // FRAME_SAMPLES + 2, 0), constant_values=-np.inf)
    source = sliding_window_view(before, 4).max(1)[: len(levels)]
    # A sound that cancelling has weakened was a copy, even if noise keeps its level up.
    return cleaned, np.maximum(source + RESIDUE_DB, levels - 2 * FALL_DB)


def residue(scene: Scene, levels: np.ndarray, ceiling: np.ndarray) -> np.ndarray:
    """Which frames hold only what is left of the echo. The network hears it however faint it is."""
    explained = levels < ceiling
    for start, end, level, *_ in scene.sounds:  # the weak sounds of a real word are no echo
        explained[start:end] = level < ceiling[core(start, end)].max(initial=-np.inf)
    return explained
