"""Speech far fainter than the caller's: a prompt, a television, or the caller's own lost digit."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SECONDS
from warpword.model.decoding import confidence
from warpword.model.decoding.damage.scene import Scene
from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.quiet import UNHEARD_DB
from warpword.model.decoding.search import Segment
from warpword.model.decoding.sounds import Sound
from warpword.model.language.lexicon import OTHER_SPEECH

WORDS_SHARE = 0.02  # with a smaller posterior for words, faint speech is clearly something else
OPENING_DB = 11  # the first word of a real string was never 8 dB under the caller's usual one
TALK_FRAMES = round(0.5 / FRAME_SECONDS)  # so much faint speech is not one stray sound
TALKER_FRAMES = round(0.3 / FRAME_SECONDS)  # so much that is clearly other speech shows a talker
APART_FRAMES = round(0.1 / FRAME_SECONDS)


class Gap(NamedTuple):
    """Frames before, between or after the caller's sounds, in which something faint was heard."""

    start: int
    end: int
    faint: list[Sound]
    is_likeliest: bool  # whether the likeliest hypothesis heard it, or only its rivals did

    @property
    def frames(self) -> slice:
        return slice(self.start, self.end)

    def holds(self, heard: Sound | Segment) -> bool:
        return self.start <= (heard.start + heard.end) // 2 < self.end


def faint_gaps(scene: Scene, frames: int, faint_db: float) -> list[Gap]:
    limit, gaps = scene.caller - faint_db, list[Gap]()
    best, rivals = ([s for s in group if s.level < limit] for group in (scene.sounds, scene.rivals))
    if not best and not rivals:
        return gaps
    loud = [sound for sound in scene.sounds if sound.level >= limit]
    starts, ends = [0, *(s.end for s in loud)], [*(s.start for s in loud), frames]
    for start, end in zip(starts, ends, strict=True):
        gap = Gap(start, end, [], False)
        own = list(filter(gap.holds, best))
        if faint := own or list(filter(gap.holds, rivals)):
            gaps.append(Gap(start, end, faint, bool(own)))
    return gaps


def has_soft_opening(scene: Scene) -> bool:
    """Callers start a number loudly, so a first word need not be faint to be a prompt's."""
    first = scene.sounds[0]
    return first.is_word and first.level < scene.caller - OPENING_DB


def _speech_frames(gaps: list[Gap]) -> int:
    return sum(s.end - s.start for gap in gaps if gap.is_likeliest for s in gap.faint)


def _is_apart(gap: Gap, frames: int) -> bool:
    """A weak sound that touches a word may be part of it, as the end of "fourth" is."""
    first, last = min(s.start for s in gap.faint), max(s.end for s in gap.faint)
    return (gap.start == 0 or first - gap.start >= APART_FRAMES) and (
        gap.end == frames or gap.end - last >= APART_FRAMES
    )


def _may_be_words(gap: Gap, decoding: Decoding) -> bool:
    found = decoding.listener.hypotheses(decoding.distances[gap.frames])
    shares = confidence.gibbs([one.energy / decoding.calibration.temperature for one in found])
    is_words = [bool(one.symbols) and OTHER_SPEECH not in one.symbols for one in found]
    return bool(np.dot(shares, is_words) > WORDS_SHARE)


def ignorable(gaps: list[Gap], decoding: Decoding, caller: float) -> list[Gap]:
    """The gaps whose faint sounds are clearly no part of the answer."""
    is_talk, frames = _speech_frames(gaps) >= TALK_FRAMES, len(decoding.distances)
    clear = [
        gap
        for gap in gaps
        if (is_talk or _is_apart(gap, frames)) and not _may_be_words(gap, decoding)
    ]
    if _speech_frames(clear) >= TALKER_FRAMES:
        return gaps  # any talk holds the likes of "to" and "for"
    return [g for g in gaps if g in clear or max(s.level for s in g.faint) < caller - UNHEARD_DB]


def settled(
    gaps: list[Gap], decoding: Decoding, without: Callable[[list[slice]], Decoding]
) -> Decoding:
    """Choose between counting faint words and ignoring them. Only the grammar can do that.

    `without` decodes again with some frames as background.
    """
    if not any(sound.is_word for gap in gaps if gap.is_likeliest for sound in gap.faint):
        return decoding
    quiet = without([gap.frames for gap in gaps])
    verdict, rest = (one.heard.verdict if one.heard else "silence" for one in (decoding, quiet))
    if rest in ("too_short", "checksum"):
        # A prompt ends just before the caller starts, so it must not fill out a short answer.
        if verdict == "allowed" and (rest == "checksum" or gaps[0].start > 0):
            return decoding
    elif quiet.answers and (verdict == "checksum" or not _has_room(gaps, decoding, quiet)):
        return quiet
    return replace(decoding, doubt="damaged_audio")


def _has_room(gaps: list[Gap], decoding: Decoding, quiet: Decoding) -> bool:
    """Whether the grammar allows an answer with all the loud words and a faint one too."""
    loud, heard = quiet.answers[0].candidate.hypothesis.symbols, decoding.heard
    for candidate in decoding.candidates:
        if candidate.verdict == "allowed":
            words = candidate.hypothesis.words
            rest = tuple(word.symbol for word in words if not any(g.holds(word) for g in gaps))
            if len(rest) < len(words) and (rest == loud or candidate is heard):
                return True
    return False
