"""Notice key presses as the audio arrives."""

from warpword.model.acoustic.architecture import FRAME_SAMPLES
from warpword.model.audio.keypad import MARGIN_SAMPLES, Key, find_keys
from warpword.model.decoding.keys import END_KEY
from warpword.model.streaming.tape import Tape

MARGIN_FRAMES = MARGIN_SAMPLES // FRAME_SAMPLES


def frames_of(key: Key) -> tuple[int, int]:
    return key.start // FRAME_SAMPLES, key.end // FRAME_SAMPLES + 1


class Keys:
    def __init__(self, tape: Tape) -> None:
        self.tape, self._scanned = tape, 0
        self.tones: list[Key] = []
        self.pressed: list[Key] = []  # as a platform reported them

    @property
    def entered(self) -> list[Key]:
        """A platform may report keys whose tones are in the audio too."""
        return max(self.pressed, self.tones, key=len)

    def press(self, symbol: str) -> None:
        # With no frame between them, two presses of one key would be decoded as one long press.
        earliest = self.pressed[-1].start + 2 * FRAME_SAMPLES if self.pressed else 0
        at = max(self.tape.frames * FRAME_SAMPLES, earliest)
        self.pressed.append(Key(symbol, at, at))

    def scan(self, now: int) -> list[Key]:
        """The tones in the new audio. One that is still sounding grows at the next scan."""
        first, self._scanned = max(0, self._scanned - 2 * MARGIN_FRAMES), now
        offset = first * FRAME_SAMPLES
        found = [
            Key(key.symbol, offset + key.start, offset + key.end)
            for key in find_keys(self.tape.samples(first, now))
        ]
        for key in found:
            if self.tones and key.start < (last := self.tones[-1]).end:
                self.tones[-1] = last._replace(end=max(last.end, key.end))
            else:
                self.tones.append(key)
        return found

    def end(self) -> int | None:
        """The frame after the tone that ends the entry, once that tone has stopped."""
        ends = (frames_of(key)[1] for key in self.tones if key.symbol == END_KEY)
        return next((end for end in ends if end + MARGIN_FRAMES <= self._scanned), None)
