"""How long a stream waits."""

from dataclasses import dataclass, replace
from enum import IntEnum

from warpword.model.errors import LimitError, WarpwordError

MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS = 0.2, 3600
OPEN_SECONDS, UNFINISHED_SECONDS = 2.5, 4.0


class Progress(IntEnum):
    """How far the words so far have come in the grammar. A later member waits longer."""

    COMPLETE = 0  # an allowed answer that cannot go on
    OPEN = 1  # an allowed answer that could go on, or words that no more words could mend
    UNFINISHED = 2  # the beginning of an allowed answer


@dataclass(frozen=True)
class Timeouts:
    """In seconds of audio."""

    complete_timeout: float = 1.2  # silence after a match that the grammar cannot extend
    incomplete_timeout: float | None = None  # after anything else; None goes by the grammar
    no_input_timeout: float = 10.0
    max_utterance: float = 60.0  # from the first speech

    def __post_init__(self) -> None:
        given = (seconds for seconds in vars(self).values() if seconds is not None)
        if not all(MIN_TIMEOUT_SECONDS <= seconds <= MAX_TIMEOUT_SECONDS for seconds in given):
            problem = f"timeouts must be from {MIN_TIMEOUT_SECONDS} to {MAX_TIMEOUT_SECONDS} s"
            raise WarpwordError(problem, "invalid_request")

    def after(self, progress: Progress) -> float:
        """The silence that ends an utterance which has come this far."""
        usual = UNFINISHED_SECONDS if progress is Progress.UNFINISHED else OPEN_SECONDS
        longer = self.incomplete_timeout or max(usual, self.complete_timeout)
        return min(self.complete_timeout, longer) if progress is Progress.COMPLETE else longer

    def within(self, max_seconds: float) -> Timeouts:
        """Shorten those left at their defaults, so that no utterance outlasts the audio limit."""
        fitted, share = self, max(max_seconds / 4, MIN_TIMEOUT_SECONDS)
        if self.no_input_timeout == Timeouts.no_input_timeout:
            fitted = replace(fitted, no_input_timeout=min(self.no_input_timeout, share))
        if self.incomplete_timeout is None and share < UNFINISHED_SECONDS:
            fitted = replace(fitted, incomplete_timeout=min(OPEN_SECONDS, share))
        left = max_seconds - fitted.no_input_timeout - fitted.after(Progress.OPEN)
        if self.max_utterance == Timeouts.max_utterance > left:
            fitted = replace(fitted, max_utterance=max(left, MIN_TIMEOUT_SECONDS))
        if fitted.max_utterance > left:
            raise LimitError(
                "no_input_timeout, max_utterance and incomplete_timeout add up to more than "
                f"the limit on audio, {max_seconds:g} s",
                "too_long",
            )
        return fitted
