"""Endpointing: the state machine that follows one utterance and decides when it is over.

    WAITING --speech or a key--> LISTENING --a long enough pause, or #--> the result
       |                             |
       +--no input--> no_speech      +--too long--> no_match, then DROPPING --a pause--> WAITING

The audio is looked at only at moments that depend on the samples, so chunk sizes change nothing.
"""

from enum import Enum, auto
from typing import NamedTuple

from warpword.model.decoding.search import Segment
from warpword.model.dtw.graph import NO_LABEL
from warpword.model.language.lexicon import OTHER_SPEECH
from warpword.model.result import Result
from warpword.model.streaming.keys import Keys, frames_of
from warpword.model.streaming.progress import progress_of
from warpword.model.streaming.question import Question
from warpword.model.streaming.tape import Tape, frames_in
from warpword.model.streaming.timeouts import Progress
from warpword.model.streaming.tracker import EDGE_FRAMES, FAINT, Tracker

# Between runs of the network. Short steps keep partials fresh, but each repeats some context.
# So they grow with the utterance, to a share of its length.
STEP_FRAMES, LONGEST_STEP_FRAMES, STEP_SHARE = frames_in(0.8), frames_in(3.2), 1 / 3
GLANCE_FRAMES = frames_in(0.2)  # between the cheap checks for a key or for the first sound
ONSET_FRAMES = frames_in(0.3)  # a word that began this recently may not have been noticed
ONSET_EDGE_FRAMES = frames_in(0.12)


class State(Enum):
    WAITING = auto()
    LISTENING = auto()
    DROPPING = auto()  # the rest of an utterance that has been refused


class Ending(NamedTuple):
    result: Result | None  # None for audio that is dropped
    end: int | None  # the frame up to which the result heard; None is all that is held
    resume: int | None  # the frame at which the next turn begins
    state: State = State.WAITING  # in which it begins


class Pause:
    """What is known of the silence since the caller's last word."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.progress: Progress | None = None
        self.result: tuple[Result, int] | None = None  # and the frame at which it was decoded
        self.was_extended = False


class Turn:
    def __init__(self, question: Question, tape: Tape, state: State = State.WAITING) -> None:
        self.question, self.tape, self.state = question, tape, state
        self.tracker = Tracker(question.recognizer.decoder, question.listener, tape)
        self.keys = Keys(tape)
        self.next_look = self._deadline = GLANCE_FRAMES
        self._pause, self._step_frames = Pause(0), STEP_FRAMES
        self._unplaced: int | None = None  # when speech was found that the tracker had missed
        self.cut_level: float | None = None  # the caller's, if the last turn was cut off in a word

    def look(self) -> Ending | None:
        """Call this when the tape has reached `next_look`."""
        now, tracker, keypad = self.next_look, self.tracker, self.question.options.keypad
        tracker.measure(now)
        if keypad:
            for key in self.keys.scan(now):
                first, end = frames_of(key)
                tracker.mute(max(0, first - 1), end + 1)
            if (entry_end := self.keys.end()) is not None:
                return self.finish(entry_end)
        ending, is_waiting = None, self.state is State.WAITING
        is_due = now >= tracker.heard + self._step_frames or (
            is_waiting and tracker.has_onset(max(tracker.heard - EDGE_FRAMES, 0))
        )
        # The level alone often shows that the deadline has moved, with no need for the network.
        if is_due or (not (ending := self._advance(now)) and now >= self._deadline):
            tracker.hear(now)
            ending = self._advance(now)
        if ending:
            return ending
        spoken = now - tracker.segments[0].start if tracker.segments else 0
        self._step_frames = min(max(STEP_FRAMES, round(STEP_SHARE * spoken)), LONGEST_STEP_FRAMES)
        glances = keypad or self.state is State.WAITING
        usual = now + GLANCE_FRAMES if glances else tracker.heard + self._step_frames
        self.next_look = max(now + 1, min(usual, self._deadline))
        return None

    def finish(self, end: int | None = None) -> Ending:
        """End the utterance here, whatever the grammar needs."""
        question, seconds = self.question, self.tape.seconds(end)
        if self.state is State.DROPPING:  # part of a number must not pass for the whole
            return Ending(question.refusal(seconds, "too_long"), end, end)
        result, _ = self._answer(end)
        if end is None and question.may_be_silence(result) and self.is_empty():
            result = question.no_speech(seconds)
        return Ending(result, end, end)

    def is_empty(self) -> bool:
        """Whether nothing has been said or keyed, even in the audio since the last look."""
        if self.state is not State.WAITING:
            return False
        self.tracker.measure(self.tape.frames)
        self.tracker.hear(self.tape.frames)
        return not self._input()

    def _answer(self, end: int | None) -> tuple[Result, Progress]:
        if (
            self.cut_level
            and self.tape.frames
            and self.tape.powers(0, 1)[0] > FAINT * self.cut_level
        ):
            # The word goes on, so this may be the second half of a number.
            return self.question.refusal(self.tape.seconds(end), "damaged_audio"), Progress.OPEN
        return self.question.answer(self.tape.samples(0, end), self.keys.pressed)

    def _input(self) -> list[Segment]:
        """The caller's speech and keys, in order."""
        symbol = self.question.listener.lexicon.symbol
        keys = [
            Segment(NO_LABEL, symbol(key.symbol) or OTHER_SPEECH, *frames_of(key), 0)
            for key in self.keys.entered
        ]
        speech = self.tracker.segments
        return sorted(speech + keys, key=lambda segment: segment.start) if keys else speech

    def _advance(self, now: int) -> Ending | None:
        said, timeouts = self._input(), self.question.timeouts
        if self.state is not State.DROPPING:
            self.state = State.LISTENING if said or self._unplaced else State.WAITING
        if self.state is State.WAITING:
            return (
                None if self._before(frames_in(timeouts.no_input_timeout), now) else self._quit(now)
            )
        first = said[0].start if said else self._unplaced or 0
        last = max(said[-1].end if said else 0, self._unplaced or 0, self.tracker.last_loud())
        if last != self._pause.start:
            self._pause = Pause(last)
        room = frames_in(self.tape.limits.max_seconds) - 1
        latest = first + frames_in(timeouts.max_utterance)
        is_too_long = last >= latest or now >= room
        ending = self._drop(now) if self.state is State.DROPPING else self._listen(now, said)
        if not ending and is_too_long:
            refusal = self.question.refusal(self.tape.seconds(now), "too_long")
            return Ending(
                None if self.state is State.DROPPING else refusal, now, now, State.DROPPING
            )
        overdue = latest + ONSET_FRAMES  # by then, speech that runs over has been noticed
        self._deadline = min(self._deadline, room, overdue if now < overdue else room)
        return ending

    def _before(self, deadline: int, now: int) -> bool:
        """Whether to wait on. Nothing is decided on audio that the tracker has yet to hear."""
        self._deadline = deadline
        return min(now, self.tracker.heard) < deadline

    def _pause_is_short(self, progress: Progress, now: int) -> bool:
        wait = frames_in(self.question.timeouts.after(progress))
        return self._before(self._pause.start + wait, now)

    def _quit(self, now: int) -> Ending | None:
        cut = now - min(ONSET_FRAMES, now // 2)
        if self.question.may_be_silence(self._answer(cut)[0]):
            return Ending(self.question.no_speech(self.tape.seconds(cut)), cut, cut)
        self._unplaced = now  # heard whole, the audio holds speech after all
        return self._advance(now)

    def _drop(self, now: int) -> Ending | None:
        return None if self._pause_is_short(Progress.OPEN, now) else Ending(None, now, now)

    def _listen(self, now: int, said: list[Segment]) -> Ending | None:
        pause, question = self._pause, self.question
        if self._pause_is_short(Progress.COMPLETE, now):
            return None
        if pause.progress is None:
            pause.progress = progress_of(said, question.listener, question.grammar)
        if self._pause_is_short(pause.progress, now) or self.tracker.heard < now:
            return None
        if not pause.was_extended and self.tracker.has_onset(now - ONSET_EDGE_FRAMES):
            # The sound is too new to recognise, and may be the start of "no, sorry".
            pause.was_extended, self._deadline = True, now + GLANCE_FRAMES
            return None
        if pause.result is None:
            result, progress = self._answer(now)
            pause.result, pause.progress = (result, now), max(pause.progress, progress)
        return None if self._pause_is_short(pause.progress, now) else Ending(*pause.result, now)
