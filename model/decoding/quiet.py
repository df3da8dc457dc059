"""The ends of a clip that hold no speech, which the network and the search need not hear."""

from bisect import bisect_right
from typing import NamedTuple

from warpword.model.decoding.levels import SILENCE_DB

# The network hears sounds this far under the loudest, but a person would not.
UNHEARD_DB, UNHEARD_MARGIN_FRAMES = 48, 3
AUDIBLE_DB = 40  # under the caller; less than that, because the loudest sound may be a knock
ROOM_SHARE = 0.15  # of the frames are at or under the level of the room's own sound
# That sound stays so near its level, and so far under the loudest. More would hide faint digits.
STEADY_DB, DIP_DB, ROOM_DB = 3, 3, 25
ROOM_MARGIN_FRAMES = 8  # the weak consonant of "four" or "six" may be lost in it


class QuietEnds(NamedTuple):
    between: slice
    loudest: float  # their loudest frame, in dB
    room: float  # the most that the room's own sound reaches

    def hold_no_speech(self, caller: float) -> bool:
        """Given the level of the words that were heard between them."""
        return self.loudest <= max(caller - AUDIBLE_DB, self.room)


def _outside(levels: list[float], low: float, high: float, margin: int) -> tuple[int, int]:
    """From the first frame that is not between `low` and `high` to the last, with a margin."""
    first, last = 0, len(levels) - 1
    while low <= levels[first] < high:
        first += 1
    while low <= levels[last] < high:
        last -= 1
    return max(0, first - margin), min(len(levels), last + 1 + margin)


def quiet_ends(levels: list[float]) -> QuietEnds | None:
    """Those that are inaudible, or only the steady sound of the room; None if there are none."""
    ranked = sorted(levels)
    if not (ranked := ranked[bisect_right(ranked, SILENCE_DB) :]):
        return None
    peak, room = ranked[-1], ranked[int(ROOM_SHARE * len(ranked))]
    audible = _outside(levels, SILENCE_DB, peak - UNHEARD_DB, UNHEARD_MARGIN_FRAMES)
    # An echo canceller that ducks a word takes the room down with it, so a dip is unsteady too.
    low, high = room - DIP_DB, min(room + STEADY_DB, peak - ROOM_DB)
    unsteady = _outside(levels, low, high, ROOM_MARGIN_FRAMES)
    first, end = max(audible[0], unsteady[0]), min(audible[1], unsteady[1])
    skipped = levels[:first] + levels[end:]
    return QuietEnds(slice(first, end), max(skipped), room + STEADY_DB) if skipped else None
