"""Set how readily enrolled words win over other speech.

A template from a few voices fits new ones worse than the filler does, which has heard thousands.
The gap grows with a word's length, so no cost for a whole hypothesis can close it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from warpword.model.enrolment.entries import Entries, Template
from warpword.model.enrolment.noise import NoiseGuard
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model
from warpword.training.fit.calibration import accepted, tolerated, worth
from warpword.training.fit.trials import Question, each_tried, tried

BONUSES = (0, -0.15, 0.15, -0.3, 0.3, 0.45, -0.6, 0.6, 0.8)  # in energy a frame, the mildest first


def _enrolled(model: Model) -> np.ndarray:
    """For each unit, whether it came from recordings or from a spelling, and not from training."""
    entries, flags = Entries(model), list[bool]()
    for entry in entries.words:
        trained = entries.trained(entry)
        for template in entry.templates:
            flags += [not any(map(template.is_copy_of, trained))] * len(template.vectors)
    return np.pad(flags, (0, len(model.vectors) - len(flags)))


def favoured(model: Model, bonus: float) -> Model:
    """The model with a bonus for each frame that an enrolled template matches."""
    enrolled, springs = _enrolled(model), model.springs.copy()
    template = Template(model.vectors[enrolled], springs[enrolled] - np.float32(bonus))
    if bonus > 0:
        template = NoiseGuard(Recognizer(model)).guarded(template)
    springs[enrolled] = template.springs
    return replace(model, springs=springs)


def _worths(model: Model, questions: Sequence[Question]) -> np.ndarray:
    trials = each_tried(model, questions)
    return np.array([worth([trial], model.calibration) if trial else 0 for trial in trials])


def best_bonus(
    model: Model, own: Sequence[Question], staged: Callable[[], Sequence[Question]] | None
) -> float:
    """The one that gains most on the user's `own` questions, less the gain's standard error.

    It may be positive only if mistakes can be `staged`, and then must let few more through.
    """
    if not _enrolled(model).any():
        return 0
    bonuses = [bonus for bonus in BONUSES if staged or bonus <= 0]
    worths = {bonus: _worths(favoured(model, bonus), own) for bonus in bonuses}
    gains = {bonus: worths[bonus] - worths[0] for bonus in bonuses}
    # One wrong match weighs as much as ten right ones, and alone it must not move the bonus.
    ranked = sorted(bonuses, key=lambda bonus: np.linalg.norm(gains[bonus]) - gains[bonus].sum())
    if not staged or ranked[0] <= 0:
        return ranked[0]
    kinds = [[q for q in questions if not q.value] for questions in (own, staged())]

    def passed(bonus: float) -> list[int]:
        return [accepted(tried(favoured(model, bonus), kind), model.calibration) for kind in kinds]

    limits = list(map(tolerated, passed(0), map(len, kinds), strict=True))
    return next(b for b in ranked if b <= 0 or np.less_equal(passed(b), limits).all())
