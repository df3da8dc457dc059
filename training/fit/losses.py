"""The losses, each a function of the right answer's energy and a rival's."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from torch import Tensor
from torch.nn.functional import relu, softplus

from warpword.model.errors import DataError

MAX_TEMPERATURE = 10
# Energies here are means over a clip's frames, so that one margin suits clips of any length.
HINGE_MARGIN = 1.0
SLOPE = 4.0
LVQ_WINDOW = 4.0
SQUARE_MARGIN = 4.0
EXPONENTIAL_WEIGHT = 30.0
MEE_FRAMES = 2  # at a clip's true length, wrong answers saturate and teach nothing


class Loss(NamedTuple):
    of: Callable[[Tensor, Tensor], Tensor]
    # The rival is the best of all answers, the right one included, or the most offending wrong one.
    rival: Literal["any", "wrong"]
    temperature: float = 0.0
    head_start: float = 0.0  # a frame, for a rival's units wherever they are wrong
    squares: bool = False  # then energies must not be negative, as free energies can be

    def at(self, temperature: float | None) -> Loss:
        if temperature is None:
            return self
        if not 0 <= temperature <= MAX_TEMPERATURE:
            raise DataError(f"the temperature must be from 0 to {MAX_TEMPERATURE}")
        if temperature and self.squares:
            raise DataError("the square losses need temperature 0: a free energy can be negative")
        return self._replace(temperature=temperature)


LOSSES = {
    "energy": Loss(lambda right, _: right, "any"),
    "perceptron": Loss(lambda right, best: right - best, "any"),
    "hinge": Loss(lambda right, wrong: relu(HINGE_MARGIN + right - wrong), "wrong"),
    "log": Loss(lambda right, wrong: softplus(right - wrong, SLOPE), "wrong"),
    "lvq2": Loss(lambda right, wrong: (right - wrong).clamp(0, LVQ_WINDOW), "wrong"),
    "mce": Loss(lambda right, wrong: (SLOPE * (right - wrong)).sigmoid(), "wrong"),
    "square-square": Loss(
        lambda right, wrong: right**2 + relu(SQUARE_MARGIN - wrong) ** 2, "wrong", squares=True
    ),
    "square-exp": Loss(
        lambda right, wrong: right**2 + EXPONENTIAL_WEIGHT * (-wrong).exp(), "wrong", squares=True
    ),
    "nll": Loss(lambda right, every: right - every, "any", 1.0, head_start=0.35),
    "mee": Loss(lambda right, every: 1 - (MEE_FRAMES * (every - right)).exp(), "any", 1.0),
}
