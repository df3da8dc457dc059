"""Signs in the samples that a word was cut, lost or covered.

The network is trained to hear a broken word, but what is left of one may pass for a whole word or
for the background, and a word that is lost whole leaves nothing to hear.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SAMPLES, FRAME_SECONDS, HOP_SAMPLES
from warpword.model.audio.keypad import TAIL_SAMPLES, Key, find_keys
from warpword.model.decoding.damage.scene import Scene
from warpword.model.decoding.levels import EDGE_FRAMES, SILENCE_DB

FULL_DB = 3  # hardly any word comes this close to the caller's level in its first 10 ms
LOUD_DB, TAIL_DB, LIVE_DB = 12, 22, 40  # under the caller: a vowel, a word's end, any sound at all
KNOCK_DB = 10  # a sound this far over the caller is no part of a word
CLEAR_DB = 8  # a sound this far over the noise stands out from it
DIP_DB, CONSONANT_FRAMES = 10, round(0.2 / FRAME_SECONDS)
# A shorter drop-out takes no word with it. Longer silence is a pause between groups of digits.
LOST_FRAMES = range(round(0.08 / FRAME_SECONDS), round(0.8 / FRAME_SECONDS))
NEAR_FRAMES = round(0.6 / FRAME_SECONDS)  # a drop-out further from the words is not among them
BRIEF_FRAMES = round(0.2 / FRAME_SECONDS)
PAUSE_FRAMES = round(0.1 / FRAME_SECONDS)


def _runs(flags: np.ndarray) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def starts_in_a_vowel(samples: np.ndarray, scene: Scene) -> bool:
    if scene.sounds[0].start > EDGE_FRAMES:
        return False
    return bool(samples[:HOP_SAMPLES].var() > 10 ** ((scene.caller - FULL_DB) / 10))


def starts_with_a_tail(levels: np.ndarray, scene: Scene) -> bool:
    """Whether the clip opens with the end of a word.

    The network takes that for the background, or for the start of the word after it.
    """
    # A codec's delay or a fade may put one quiet frame first.
    opening = max(map(min, pairwise(levels[:3].tolist())), default=SILENCE_DB)
    # Before a lone word, a weak sound is mostly just a noise.
    if opening < scene.caller - (TAIL_DB if len(scene.sounds) > 1 else LOUD_DB):
        return False
    if (first := scene.sounds[0].start) <= EDGE_FRAMES and not _starts_late(len(levels), scene):
        first = int(np.argmax(levels > scene.caller - LOUD_DB))
        # A word's own first consonant is brief, and runs on into its vowel.
        if first < CONSONANT_FRAMES or levels[EDGE_FRAMES:first].min() > opening - DIP_DB:
            return False
    is_clear = opening > np.percentile(levels, 10) + CLEAR_DB
    return bool(is_clear and levels[: max(1, first)].max() < scene.caller + KNOCK_DB)


def _starts_late(frames: int, scene: Scene) -> bool:
    """A first word this brief is the rest of one, or so quick that another may have been lost.

    A clip that was merely trimmed is tight at its end too.
    """
    first, last = scene.sounds[0], scene.sounds[-1]
    return first is not last and first.end < BRIEF_FRAMES and frames - last.end >= PAUSE_FRAMES


def has_stray_sound(levels: list[float], scene: Scene) -> bool:
    """Whether anything loud is no part of what was heard."""
    starts = [0, *(sound.end + EDGE_FRAMES for sound in scene.sounds)]
    ends = [*(max(0, sound.start - 1) for sound in scene.sounds), len(levels)]
    pauses = (levels[start:end] for start, end in zip(starts, ends, strict=True))
    return any(max(pause) > scene.caller - LOUD_DB for pause in pauses if pause)


def has_key_tone(samples: np.ndarray, scene: Scene) -> bool:
    """Callers often press # once they have finished. Any other key may have covered a word."""
    finished = (scene.sounds[-1].end + PAUSE_FRAMES) * FRAME_SAMPLES
    return any(key.symbol != "#" or key.start < finished for key in find_keys(samples))


def has_drop_out(levels: np.ndarray, scene: Scene, keys: Sequence[Key]) -> bool:
    """Whether digital silence interrupts a clip whose other pauses have the sound of the room.

    `keys` are those that count as input. Their tones were silenced on purpose.
    """
    if not (flat := levels <= SILENCE_DB).any():
        return False
    for key in keys:
        first = max(0, key.start - TAIL_SAMPLES) // FRAME_SAMPLES
        flat[first : (key.end + TAIL_SAMPLES) // FRAME_SAMPLES + 1] = False
    if _is_habit(runs := _runs(flat), levels, scene):
        return False
    earliest = max(0, scene.sounds[0].start - NEAR_FRAMES)
    latest = min(len(levels), scene.sounds[-1].end + NEAR_FRAMES)
    return any(
        end - start in LOST_FRAMES
        and start > 0
        and end < len(levels)
        and earliest < end
        and start < latest
        and _around(levels, start, end, EDGE_FRAMES) > scene.caller - LIVE_DB
        for start, end in runs
    )


def _around(levels: np.ndarray, start: int, end: int, frames: int) -> float:
    return float(levels[max(0, start - frames) : end + frames].max())


def _is_habit(runs: list[list[int]], levels: np.ndarray, scene: Scene) -> bool:
    """Silence suppression and splicing put digital silence in most pauses, and lose nothing."""
    if len(runs) != 1:
        return 2 * len(runs) >= len(scene.sounds) - 1
    # Two spliced words have only one pause. They are both cut tight, or both have room around them.
    ((start, end),) = runs
    middles = [(sound.start + sound.end) // 2 for sound in scene.sounds]
    if len(middles) != 2 or not middles[0] < start < middles[1]:
        return False
    loud = scene.caller - TAIL_DB
    is_tight = levels[: 2 * PAUSE_FRAMES].max() > loud
    return bool(is_tight or _around(levels, start, end, PAUSE_FRAMES) < loud)
