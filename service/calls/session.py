"""One call, whatever its protocol. An adapter turns a protocol's frames into steps of a session."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from warpword.model.errors import WarpwordError
from warpword.model.fields import first_problem
from warpword.model.options import Options
from warpword.model.result import Result
from warpword.model.streaming.question import Question
from warpword.model.streaming.stream import Stream, Utterance
from warpword.service.backend import Backend
from warpword.service.calls.hints import hinted
from warpword.service.calls.options import NAMES, CallOptions

Reply = dict[str, Any]


class Session:
    def __init__(self, backend: Backend, options: CallOptions) -> None:
        self.backend, self.options, self._first = backend, options, options
        self.answers = 0
        self.stream = Stream.asking(self._question(options), round(options.rate))

    def configure(self, given: Mapping[str, Any]) -> None:
        options = self.options.changed(given, self._first)
        self.stream.ask(self._question(options))
        if "rate" in map(NAMES.get, given):
            self.stream.set_rate(round(options.rate))
        self.options = options

    def _question(self, options: CallOptions) -> Question:
        recognizer = self.backend.vocabularies.recognizer(options.vocabulary)
        asked: Options = options
        if options.phrase_list:
            asked = hinted(options, options.phrase_list, recognizer.model.inventory)
        return Question(recognizer, asked, options.timeouts)

    def feed(self, audio: bytes | np.ndarray) -> list[Utterance]:
        return self._counted(self.stream.feed(audio))

    def press(self, key: str) -> list[Utterance]:
        return self._counted(self.stream.press(key))

    def finish(self) -> Utterance:
        return self._counted([self.stream.finish()])[0]

    def _counted(self, utterances: list[Utterance]) -> list[Utterance]:
        for utterance in utterances:
            self.answers += 1
            self.backend.metrics.count(utterance.result.status, utterance.result.duration)
        return utterances

    def outcome(self, result: Result) -> Reply:
        """The fields that every protocol's result has. Refused digits come only on request."""
        fields = {"status", "value", "digits", "confidence", "reason", "input"}
        reply = result.model_dump(include=fields)
        if self.options.read_back and result.reason == "unsure":
            reply["read_back"] = result.alternatives[0].model_dump(exclude={"digits"})
        return reply


class Adapter(ABC):
    """One protocol. Its methods run on a worker thread, unless `is_quick` says there is no need."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.closed = False  # set when the conversation is over

    @abstractmethod
    def text(self, frame: str) -> list[Reply]: ...

    @abstractmethod
    def audio(self, frame: bytes) -> list[Reply]: ...

    @abstractmethod
    def error(self, error: WarpwordError) -> list[Reply]: ...

    def is_quick(self, frame: str | bytes) -> bool:
        return isinstance(frame, bytes) and not self.session.stream.needs_work(len(frame))

    def waited(self, seconds: float) -> None:  # noqa: B027
        """Told, before each frame, at least how long the client took to send it."""

    async def end(self) -> None:  # noqa: B027
        """Runs once before the socket closes, however the conversation ended."""


def parsed[Message: BaseModel](shape: type[Message], frame: str) -> Message:
    try:
        return shape.model_validate_json(frame)
    except ValidationError as error:
        problem = f"a text frame is not valid: {first_problem(error)[1]}"
        raise WarpwordError(problem, "invalid_request") from None
