"""What the routes and the calls share: the recognisers, the bounds and the metrics."""

import numpy as np

from warpword.model.audio.load import RATE_HZ
from warpword.model.language.grammar_files import load_grammars
from warpword.model.recognizer import Recognizer
from warpword.service.capacity import Capacity
from warpword.service.settings import Settings
from warpword.service.telemetry import Metrics
from warpword.service.vocabularies import VocabularyStore


def load_recognizer(settings: Settings) -> Recognizer:
    """Load the model and the named grammars, and compile the kernels."""
    grammars = load_grammars(settings.grammars) if settings.grammars else {}
    recognizer = Recognizer.load(
        settings.model, dtw=settings.dtw, grammars=grammars, limits=settings.limits
    )
    recognizer.recognize(np.zeros(RATE_HZ // 2, np.float32), RATE_HZ, grammar="word")
    return recognizer


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.capacity, self.metrics = settings, Capacity(settings), Metrics()
        self.recognizer = load_recognizer(settings)
        self.vocabularies = VocabularyStore(settings, self.recognizer)
