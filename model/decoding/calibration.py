"""The numbers, stored in a model, that turn energies into probabilities."""

from dataclasses import dataclass, field
from math import log

# People mostly say what they are asked for, which is enough to settle a near tie and no more.
# They repeat what they have just called wrong more seldom still.
GRAMMAR_COSTS = {
    **dict.fromkeys(("wrong_length", "checksum", "not_allowed", "meaningless"), log(4)),
    "denied": log(20),
}
DEFAULT_COSTS = GRAMMAR_COSTS | {"mixed": 1.3, "damaged": 1.3}


@dataclass(frozen=True)
class Calibration:
    temperature: float = 1.5  # energies are divided by it, to give nats
    # Nats for each trait of a hypothesis (see `traits.py`). A trait that is not here costs nothing.
    costs: dict[str, float] = field(default_factory=DEFAULT_COSTS.copy)
    word_error: float = 0.002  # the chance that a word is wrong though nothing rivals it
    min_confidence: float = 0.8  # the default threshold

    # How far, in nats, the searches look past their best path: with no constraints, and under
    # the grammar. The second runs only on doubtful clips, and a grammar favours what it finds.
    beam: float = 5.0
    constrained_beam: float = 8.0

    # The filler can spell any word in the same phones, so a word that is spelled in phones needs
    # a prior of its own. Matching many phones by chance is unlikely, hence a bonus for each.
    # These are energies, and are part of the graphs that are searched.
    spelled_cost: float = 1.0
    phone_bonus: float = 2.5
    harmless_cost: float = 5.0  # a further cost for passing over "um" or "please"

    # Speech this far under the caller's usual word is faint. 0 turns all checks for damage off.
    faint_db: float = 15.0

    def __post_init__(self) -> None:
        priors = self.spelled_cost, self.phone_bonus, self.harmless_cost
        if not (
            all(abs(number) < 100 for number in (*priors, *self.costs.values()))
            and 0 < self.temperature < 100
            and 0
            < min(self.beam, self.constrained_beam)
            <= max(self.beam, self.constrained_beam)
            < 100
            and 0 <= self.word_error < 1
            and 0 <= self.min_confidence <= 1
        ):
            raise ValueError("the calibration is out of range")
