"""Key presses as part of the search, so that a grammar holds for keys and speech alike.

Each key gets a template of one unit. At the frame where a key was pressed that unit is the only
one that fits, and at every other frame it does not fit at all.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SAMPLES
from warpword.model.audio.keypad import TAIL_SAMPLES, Key, find_keys, without_keys
from warpword.model.language.lexicon import KEY_SOUNDS
from warpword.model.store.modelfile import Model

WORD_FRAMES = 8  # no spoken digit fits into fewer
END_KEY = "#"
IMPOSSIBLE = 1000.0  # a distance; finite, so that a hypothesis is still found


def with_key_templates(model: Model) -> Model:
    inventory, count = model.inventory, len(KEY_SOUNDS)
    return replace(
        model,
        inventory=replace(
            inventory,
            sounds=(*inventory.sounds, *KEY_SOUNDS.values()),
            lengths=inventory.lengths + ((1,),) * count,
        ),
        vectors=np.pad(model.vectors, ((0, count), (0, 0))),
        springs=np.pad(model.springs, ((0, count), (0, 0))),
    )


def separated(samples: np.ndarray, pressed: Sequence[Key]) -> tuple[np.ndarray, list[Key]]:
    """The audio without its tones, and all keys in order, both up to the first "#".

    A platform may report a key whose tone is in the audio too; that is one key.
    """
    tones = find_keys(samples)
    unheard = list(pressed)
    for tone in tones:
        if same := next((key for key in unheard if _is_reported(tone, key)), None):
            unheard.remove(same)
    keys = sorted([*tones, *unheard], key=lambda key: key.start)
    entry = list(takewhile(lambda key: key.symbol != END_KEY, keys))
    end = keys[len(entry)].start if len(entry) < len(keys) else len(samples)
    return (without_keys(samples, tones) if tones else samples)[:end], entry


def _is_reported(tone: Key, key: Key) -> bool:
    late = 25 * FRAME_SAMPLES  # an event may follow its tone by half a second
    return key.symbol == tone.symbol and tone.start - late <= key.start <= tone.end + late


def with_keys(distances: np.ndarray, keys: Sequence[Key], model: Model) -> np.ndarray:
    """Distances to the model's units, with columns for the keys' units after them."""
    frames, frame = [], -2
    for key in keys:  # a frame apart at least, or two presses of one key would merge
        frames.append(frame := max(frame + 2, key.start // FRAME_SAMPLES))
    rows, units = distances.shape
    table = np.full((max(rows, frame + 1), units + len(KEY_SOUNDS)), IMPOSSIBLE, np.float32)
    table[:rows, :units] = distances
    quiet = np.full(table.shape[1], IMPOSSIBLE, np.float32)
    quiet[model.inventory.units[model.inventory.background]] = 0
    table[rows:] = quiet
    for key in keys:  # the gap where a tone was is no damage
        if key.end > key.start:
            first = max(0, key.start - TAIL_SAMPLES) // FRAME_SAMPLES
            table[first : (key.end + TAIL_SAMPLES) // FRAME_SAMPLES + 1] = quiet
    sounded = np.flatnonzero((table == quiet).all(1))
    for last, following in pairwise([-1, *sounded, len(table)]):
        if len(sounded) and following - last <= WORD_FRAMES:  # a scrap of line noise between tones
            table[last + 1 : following] = quiet
    for key, frame in zip(keys, frames, strict=True):
        table[frame] = IMPOSSIBLE
        table[frame, units + list(KEY_SOUNDS).index(key.symbol)] = 0
    return table
