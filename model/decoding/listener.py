"""One model made ready to hear one wording: its lexicon, its transducer and their graphs."""

from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from warpword.model.decoding import graphs
from warpword.model.decoding.search import Hypothesis, Search
from warpword.model.dtw import Backend
from warpword.model.dtw.graph import Graph
from warpword.model.language.lexicon import BACKGROUND, SILENT, Term
from warpword.model.language.wording import Language
from warpword.model.store.modelfile import Model

SPOTTING_COST = (
    4.0  # a short word; training favours words, but most of a sentence is something else
)
# Any breath can pass for one of these, so they must be as clear as a word that is passed over.
JOINING_WORDS = ("and", "of", "the", "treble")
LONG_DIGITS = ("zero", "six", "seven")  # of four phones or more
BLOCK_FRAMES = 500


class Listener:
    def __init__(self, model: Model, backend: Backend, language: Language, spot: bool) -> None:
        """When spotting, other speech is passed over like the background."""
        self.model, self.backend, self.spot = model, backend, spot
        self.lexicon, self.transducer = language
        self.terms, temperature = self.lexicon.terms, model.calibration.temperature
        self.beam = model.calibration.beam * temperature
        self.constrained_beam = model.calibration.constrained_beam * temperature
        self.spellings = cache(self.lexicon.first_units)
        self.symbols = [SILENT if self._is_skipped(term) else term.symbol for term in self.terms]

    def _is_skipped(self, term: Term) -> bool:
        return self.spot and term.is_other_speech

    def _cost(self, term: Term) -> float:
        if term.text in JOINING_WORDS and term.kind == "spelled":
            return self.model.calibration.harmless_cost + SPOTTING_COST * self.spot
        # "Six" and "sixty" are not found by chance as "to" and "for" are.
        is_long = term.text in LONG_DIGITS or (term.is_large_number and term.text != "ten")
        return SPOTTING_COST * (self.spot and term.is_word and not is_long)

    def search(self, labels: Iterable[int]) -> Search:
        """A search of any sequence of these terms."""
        heard = [i for i in labels if not (self.spot and self.terms[i].kind == "harmless")]
        loop = graphs.loop(self.lexicon, self.model.calibration, heard, self._cost)
        return Search(loop, self.model.springs, self.backend, self.symbols, BACKGROUND)

    @cached_property
    def free(self) -> Search:
        """Any word, and other speech, may come anywhere."""
        return self.search(range(len(self.terms)))

    @cached_property
    def constrained(self) -> Search:
        """Only the terms that the grammar can use."""
        usable = self.transducer.symbols | {SILENT}
        return self.search(i for i, symbol in enumerate(self.symbols) if symbol in usable)

    def hypotheses(self, distances: np.ndarray) -> list[Hypothesis]:
        """The best hypotheses with no constraints."""
        return self.free.hypotheses(distances, self.beam)

    @cached_property
    def _side_by_side(self) -> tuple[list[int], Graph]:
        usable = self.transducer.symbols
        labels = [i for i, term in enumerate(self.terms) if term.symbol in usable and term.is_word]
        return labels, graphs.side_by_side(self.lexicon, self.model.calibration, labels)

    def term_energies(self, distances: np.ndarray) -> dict[int, float]:
        """For each term that the grammar can use, its energy were it the only thing said."""
        labels, network = self._side_by_side
        row = network.start
        for first in range(0, len(distances), BLOCK_FRAMES):  # only the last row is needed
            block, resumed = distances[first : first + BLOCK_FRAMES], network._replace(start=row)
            row = self.backend.forward(block, self.model.springs, resumed)[-1]
        return dict(zip(labels, row[1:].tolist(), strict=False))
