"""What a stream is listening for, and the results that it gives."""

from collections.abc import Sequence

import numpy as np

from warpword.model.audio.keypad import Key
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.result import Reason, Result
from warpword.model.streaming.progress import progress_of
from warpword.model.streaming.timeouts import Progress, Timeouts

FORCED_CONFIDENCE = 0.5  # a match below this is the grammar's doing, with rejection turned down


class Question:
    def __init__(self, recognizer: Recognizer, options: Options, timeouts: Timeouts) -> None:
        self.recognizer, self.options = recognizer, options
        self.timeouts = timeouts.within(recognizer.limits.max_seconds)
        self.grammar = recognizer.grammar(options)
        self.listener = recognizer.decoder.listener(self.grammar.wording, options.spot)

    def answer(self, samples: np.ndarray, pressed: Sequence[Key]) -> tuple[Result, Progress]:
        """The result of the whole clip, and how far its words have come in the grammar."""
        decoding = self.recognizer.decode(samples, self.options, pressed=pressed)
        result = self.recognizer.result(decoding, self.options)
        # With rejection off, a grammar forces a full-length answer on half a number.
        is_sure = result.status == "match" and result.confidence >= FORCED_CONFIDENCE
        best = decoding.answers[0].candidate if is_sure else decoding.heard
        segments = best.hypothesis.segments if best else []
        progress = progress_of(segments, decoding.listener, self.grammar)
        return result, progress if is_sure else max(progress, Progress.OPEN)

    def may_be_silence(self, result: Result) -> bool:
        """With rejection turned down, a grammar forces an answer even on silence."""
        bar = max(self.recognizer.threshold(self.options), result.confidence)
        return result.status == "no_speech" or bar < FORCED_CONFIDENCE

    def no_speech(self, duration: float) -> Result:
        options = self.options.model_copy(update={"min_confidence": 1})
        nothing = self.recognizer.recognize_samples([np.zeros(0, np.float32)], options)
        return nothing.model_copy(update={"duration": round(duration, 3)})

    def refusal(self, duration: float, reason: Reason) -> Result:
        return self.no_speech(duration).model_copy(update={"status": "no_match", "reason": reason})
