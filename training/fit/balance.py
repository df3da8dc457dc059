"""Set how readily enrolled words win over other speech.

A template from a few voices fits new ones worse than the filler does, which has heard thousands.
The gap grows with a word's length, so no cost for a whole hypothesis can close it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from warpword.model.enrolment.entries import Template, is_trained
from warpword.model.enrolment.noise import NoiseGuard
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model
from warpword.training.fit.calibration import accepted, tolerated, worth
from warpword.training.fit.trials import Question, tried

BONUSES = (0, -0.15, 0.15, -0.3, 0.3, 0.45, -0.6, 0.6, 0.8)  # in energy a frame, the mildest first
LEAST_GAIN = 0.04  # in right matches a clip, for a bonus of 1; any less may be chance


def favoured(model: Model, bonus: float) -> Model:
    """The model with a bonus for each frame that an enrolled template matches."""
    enrolled, springs = ~is_trained(model.vectors), model.springs.copy()
    template = Template(model.vectors[enrolled], springs[enrolled] - np.float32(bonus))
    if bonus > 0:
        template = NoiseGuard(Recognizer(model)).guarded(template)
    springs[enrolled] = template.springs
    return replace(model, springs=springs)


def best_bonus(
    model: Model, own: Sequence[Question], staged: Callable[[], Sequence[Question]] | None
) -> float:
    """The one that does best on the user's `own` questions.

    It may be positive only if mistakes can be `staged`, and then must let few more through.
    """
    if is_trained(model.vectors).all():
        return 0
    bonuses = [bonus for bonus in BONUSES if staged or bonus <= 0]
    worths = {b: worth(tried(favoured(model, b), own), model.calibration) for b in bonuses}
    ranked = sorted(bonuses, key=lambda bonus: LEAST_GAIN * len(own) * abs(bonus) - worths[bonus])
    if not staged or ranked[0] <= 0:
        return ranked[0]
    kinds = [[q for q in questions if not q.value] for questions in (own, staged())]

    def passed(bonus: float) -> list[int]:
        return [accepted(tried(favoured(model, bonus), kind), model.calibration) for kind in kinds]

    limits = list(map(tolerated, passed(0), map(len, kinds), strict=True))
    return next(b for b in ranked if b <= 0 or np.less_equal(passed(b), limits).all())
