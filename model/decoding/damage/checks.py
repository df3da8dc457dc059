"""Run the checks in turn. Where nothing is amiss, they cost one pass over the samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from warpword.model.acoustic.architecture import frame_count
from warpword.model.decoding.damage import breaks, echo, faint
from warpword.model.decoding.damage.scene import Scene, scene
from warpword.model.decoding.decoder import Asked, Decoder
from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.levels import frame_levels
from warpword.model.decoding.quiet import quiet_ends
from warpword.model.decoding.search import WHOLE
from warpword.model.language.lexicon import SILENT

SURE = 0.9  # a confidence


class Hearing:
    """A clip and its latest decoding. Each step takes away something that is not the caller."""

    def __init__(self, samples: np.ndarray, decoder: Decoder, asked: Asked) -> None:
        self._decoder, self._asked = decoder, asked
        self.hear(samples)

    def hear(self, samples: np.ndarray) -> None:
        self.samples = samples
        self.level_array = frame_levels(samples)[: frame_count(len(samples))]
        self.levels = self.level_array.tolist()
        if self._decoder.model.calibration.faint_db and (ends := quiet_ends(self.levels)):
            self._listen(ends.between)
            # A lone sound that is no word is judged better with all that surrounds it.
            if self.scene and ends.hold_no_speech(self.scene.caller):
                return
        self._listen(WHOLE)

    def _listen(self, sounding: slice) -> None:
        self._sounding = sounding
        self._judge(self._decoder.distances(self.samples, sounding))

    def _judge(self, distances: np.ndarray) -> None:
        self.distances = distances
        self.decoding = self._decoder.decode(self._asked, distances, self.levels, self._sounding)
        self.scene = scene(self.decoding)

    def without(self, spans: Sequence[slice | np.ndarray]) -> Decoding:
        """Make these frames background, and decode again."""
        distances = self.distances.copy()
        for span in spans:
            distances[span] = self._decoder.background
        self._judge(distances)
        return self.decoding

    def checked(self) -> Decoding:
        """The decoding of the caller's own speech, with a doubt if that is damaged."""
        faint_db, grammar = self.decoding.calibration.faint_db, self.decoding.grammar
        if not faint_db or (heard := self.scene) is None:
            return self.decoding
        # A length or a check digit already shows a word too few or too many.
        is_open = not (grammar.has_fixed_length or grammar.has_check_digit)
        if self._is_broken(heard, is_open):
            return replace(self.decoding, doubt="damaged_audio")
        if (heard := self._without_echo(heard)) is None:
            return self.decoding
        decoding = self.decoding
        if gaps := faint.faint_gaps(heard, len(decoding.distances), faint_db):
            if ignored := faint.ignorable(gaps, decoding, heard.caller):
                decoding = self.without([gap.frames for gap in ignored])
            decoding = faint.settled([g for g in gaps if g not in ignored], decoding, self.without)
            heard = self.scene if decoding is self.decoding else scene(decoding)
        if is_open and grammar.wording.kind == "digits" and heard and faint.has_soft_opening(heard):
            return replace(decoding, doubt="damaged_audio")
        return decoding

    def _is_broken(self, heard: Scene, is_open: bool) -> bool:
        if spot := self.decoding.listener.spot:  # damage to the other speech does no harm
            heard = heard._replace(sounds=[s for s in heard.sounds if s.symbol != SILENT])
        # A tone shows as a stray sound or a doubtful word, so most clips need no search for one.
        is_sure = any(answer.confidence > SURE for answer in self.decoding.answers[:1])
        may_have_tone = not is_sure or breaks.has_stray_sound(self.levels, heard)
        return (
            breaks.starts_in_a_vowel(self.samples, heard)
            or (is_open and not spot and breaks.starts_with_a_tail(self.level_array, heard))
            or (may_have_tone and breaks.has_key_tone(self.samples, heard))
            or (is_open and breaks.has_drop_out(self.level_array, heard, self._asked.keys))
        )

    def _without_echo(self, heard: Scene) -> Scene | None:
        if not echo.may_have_echo(heard, self.levels):
            return heard
        if (found := echo.without_echo(self.samples, self.level_array)) is None:
            return heard
        cleaned, ceiling = found
        self.hear(cleaned)
        if self.scene:
            self.without([echo.residue(self.scene, self.level_array, ceiling)])
        return self.scene
