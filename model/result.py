"""The one result shape, for Python, the command line and HTTP."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal["match", "no_match", "no_speech"]


class Word(BaseModel):
    word: str
    start: float = Field(description="Seconds from the start of the audio.")
    end: float
    confidence: float
    energy: float = Field(description="The cost of this word's warp; lower is better.")


class Alternative(BaseModel):
    digits: str
    text: str
    confidence: float


class Result(BaseModel):
    status: Status
    digits: str = Field(description="Empty unless the status is match and every word is a digit.")
    text: str = Field(description="Empty unless the status is match.")
    confidence: float = Field(description="The probability that the best reading is wholly right.")
    duration: float = Field(description="Seconds of audio.")
    words: list[Word]
    alternatives: list[Alternative] = Field(
        description="Other readings, best first. After a refusal the first is the best reading."
    )
    energies: dict[str, float | None] | None = Field(
        default=None,
        exclude_if=lambda energies: energies is None,
        description="One-word grammars only. Lowest is best; null where the clip is too short.",
    )

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump()
