"""Follow the caller's words as the audio arrives, at a cost that does not grow with the utterance.

The network and the search go over the new audio alone, and words that are safely past are settled
and never searched again. They hear less context than a whole clip gives, so these words serve for
endpointing and partials, and never as a result.
"""

from typing import NamedTuple

import numpy as np

from warpword.model.decoding.decoder import Decoder
from warpword.model.decoding.listener import Listener
from warpword.model.decoding.search import Segment
from warpword.model.language.lexicon import OTHER_SPEECH
from warpword.model.streaming.tape import Tape

EDGE_FRAMES = 4  # of context for the network; the newest frames lack it, and are heard again
SETTLING_FRAMES = 10  # until this much has followed, "six" may yet become "sixteen"
PHRASE_FRAMES = 75  # and for this long, other speech may turn out to begin a known phrase
BEFORE_ONSET_FRAMES = 16  # an onset is louder than all of these
OTHER_SPEECH_FRAMES = 15
BEAM = 0.01  # only the best hypothesis is wanted
# Ratios of power.
FAINT = 10 ** (-17 / 10)  # sound this far under the caller's words is someone else's
LOUD = 10 ** (-10 / 10)
STEADY = 10 ** (3.5 / 10)  # sound that varies less than this is not speech
ONSET = 10 ** (6 / 10)
PEAK_FRAMES = 3  # a word's level is the one that it holds for this long, which a click does not


class Sound(NamedTuple):
    segment: Segment
    power: float
    word: str  # empty for other speech, and for "um" and the like


class Tracker:
    def __init__(self, decoder: Decoder, listener: Listener, tape: Tape) -> None:
        self.decoder, self.listener, self.tape = decoder, listener, tape
        self.powers: list[float] = []  # for each frame
        self.heard = 0  # the frame that it has reached
        self.level = 0.0  # the power of the caller's loudest word
        self.segments: list[Segment] = []  # the caller's speech
        self.text = ""  # its words, but for one that may still be going on
        self._settled: list[Sound] = []
        self._recent: list[Sound] = []
        self._resume = 0  # the frame at which the search takes up again
        self._distances: np.ndarray | None = None  # from that frame on

    def measure(self, now: int) -> None:
        if now > len(self.powers):
            self.powers += self.tape.powers(len(self.powers), now)

    def mute(self, first: int, end: int) -> None:
        """Take these frames for silence."""
        self.powers[first:end] = [0] * len(self.powers[first:end])

    def has_onset(self, since: int) -> bool:
        """Whether a sound loud enough to be the caller's has begun since this frame."""
        before = self.powers[max(0, since - BEFORE_ONSET_FRAMES) : since]
        least = max(FAINT * self.level, ONSET * max(before, default=0))
        return max(self.powers[since:], default=0) > least

    def last_loud(self) -> int:
        """The last frame not yet heard that is about as loud as the caller, or else 0."""
        unheard = enumerate(self.powers[self.heard :], self.heard)
        return max((at for at, power in unheard if power > LOUD * self.level > 0), default=0)

    def hear(self, now: int) -> None:
        """Catch up with the audio. Stretches too quiet to hold the caller's speech cost nothing."""
        first = max(0, self.heard - EDGE_FRAMES)
        powers, self.heard = self.powers[first:now], now
        gate = max(FAINT * self.level, STEADY * min(powers, default=0))
        end = first
        if loud := [at for at, power in enumerate(powers, first) if power > gate]:
            if not self._recent and loud[0] - EDGE_FRAMES > self._resume:
                self._resume, self._distances = loud[0] - EDGE_FRAMES, None
            self._search(end := min(now, loud[-1] + SETTLING_FRAMES))
        if end < now:
            self._settle(len(self._recent), max(self._resume, now - EDGE_FRAMES))
            self._distances = None
        else:
            self._settle_the_past(now)
        sounds = self._settled + self._recent
        words = [sound for sound in sounds if sound.word]
        self.level = max((sound.power for sound in words or sounds), default=0)
        faint = FAINT * self.level
        self.segments = [sound.segment for sound in sounds if sound.power > faint]
        whole = [word.word for word in words if word.power > faint and word.segment.end < now - 1]
        self.text = "" if self._has_other_speech(now) else " ".join(whole)

    def _has_other_speech(self, now: int) -> bool:
        """Words that are found among other speech are mostly there by chance."""
        other = (one for one in self.segments if one.symbol == OTHER_SPEECH)
        past = (one.end - one.start for one in other if one.end < now - SETTLING_FRAMES)
        return sum(past) >= OTHER_SPEECH_FRAMES

    def _search(self, end: int) -> None:
        kept = [] if self._distances is None else [self._distances[:-EDGE_FRAMES]]
        new = self._resume + sum(map(len, kept))
        context = min(new, EDGE_FRAMES if kept else 0)
        heard = self.decoder.distances(self.tape.samples(new - context, end))
        self._distances = np.concatenate([*kept, heard[context:]])
        best = self.listener.free.hypotheses(self._distances, BEAM)
        self._recent = [self._sound(segment) for segment in best[0].segments] if best else []

    def _sound(self, found: Segment) -> Sound:
        start, end = self._resume + found.start, self._resume + found.end
        power = sorted(self.powers[start:end])[-PEAK_FRAMES:][0]
        segment = Segment(found.label, found.symbol, start, end, found.energy)
        term = self.listener.terms[found.label]
        return Sound(segment, power, term.text if term.is_word else "")

    def _settle_the_past(self, now: int) -> None:
        count = 0
        for place, sound in enumerate(self._recent, 1):
            if now - sound.segment.end >= (SETTLING_FRAMES if sound.word else PHRASE_FRAMES):
                count = place
        following = self._recent[count].segment.start if self._recent[count:] else now
        resume = max(min(following, now - SETTLING_FRAMES), now - 2 * PHRASE_FRAMES, self._resume)
        self._settle(count, resume)

    def _settle(self, count: int, resume: int) -> None:
        self._settled += self._recent[:count]
        del self._recent[:count]
        if self._settled:
            resume = max(resume, self._settled[-1].segment.end)
        if self._distances is not None:
            self._distances = self._distances[resume - self._resume :]
        self._resume = resume
