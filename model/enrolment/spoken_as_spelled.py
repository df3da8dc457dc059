"""Whether recordings say what their label spells. It may be a mere name, or in another language."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from warpword.model.decoding.decoder import Decoder
from warpword.model.dtw import graph
from warpword.model.enrolment.examples import Speech
from warpword.model.enrolment.spelling import phrase_pronunciations
from warpword.model.errors import WarpwordError
from warpword.model.language.pronunciations import PHONES, pronunciations

# A frame, against any phones at all. Nearly all true labels are under it, and 1 in 20 false ones.
MAX_REGRET = 0.43


class Speller:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder, inventory = decoder, decoder.model.inventory
        sounds = dict(zip(inventory.sounds[::-1], inventory.filler[::-1], strict=True))
        self.phones = {name: sounds[name] for name in PHONES if name in sounds}
        self.anything = graph.loop(inventory, self.phones.values())
        outputs = dict(zip(inventory.words, inventory.outputs, strict=True))
        digits = filter(outputs.get, inventory.vocabulary)
        self.digits = [way for word in digits for way in pronunciations(word)]

    def is_borne_out(self, label: str, group: list[Speech]) -> bool:
        """Never for a word one sound away from a digit: spelled, "tree" would take "three"."""
        model = self.decoder.model
        if model.inventory.language != "en":
            return False
        try:
            ways = [sum(way, ()) for way in phrase_pronunciations(label)]
        except WarpwordError:
            return False
        if any(Levenshtein.distance(way, digit) <= 1 for way in ways for digit in self.digits):
            return False
        spelled = graph.chain(model.inventory, [[[self.phones[p] for p in way] for way in ways]])
        return bool(np.median([self._regret(one.features, spelled) for one in group]) < MAX_REGRET)

    def _regret(self, features: np.ndarray, spelled: graph.Graph) -> float:
        model, forward = self.decoder.model, self.decoder.backend.forward
        distances = model.architecture.scale * (1 - features @ model.vectors.T)
        own, least = (
            (forward(distances, model.springs, one)[-1] + one.final).min()
            for one in (spelled, self.anything)
        )
        return float(own - least) / len(features)
