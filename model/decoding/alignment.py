"""Forced alignment: when each word of a known transcript was said."""

from dataclasses import replace

import numpy as np

from warpword.model.decoding import confidence
from warpword.model.decoding.damage.checks import Hearing
from warpword.model.decoding.decoder import Asked, Decoder
from warpword.model.decoding.results import words_of
from warpword.model.decoding.search import Constraint
from warpword.model.errors import GrammarError, WarpwordError
from warpword.model.language.grammar import Grammar
from warpword.model.language.lexicon import Lexicon
from warpword.model.language.transcript import vocabulary_words
from warpword.model.language.transducer import chain
from warpword.model.result import Word


def transcript_words(decoder: Decoder, text: str) -> tuple[str, ...]:
    """The words of a transcript, each of which the model has or can spell."""
    inventory = decoder.model.inventory
    words, lexicon = vocabulary_words(inventory, text), Lexicon(inventory)
    if not words:
        raise GrammarError("the transcript is empty")
    for number, word in enumerate(words, 1):
        if not lexicon.knows(word):  # not named, as a transcript is as secret as its audio
            problem = f"word {number} of the transcript is not one that the model can spell"
            raise GrammarError(problem, "unknown_word")
    return words


def align(decoder: Decoder, samples: np.ndarray, words: tuple[str, ...]) -> list[Word]:
    grammar = Grammar("words", choices=sorted(set(words)))
    decoding = Hearing(samples, decoder, Asked(grammar)).decoding
    distances = decoding.distances
    listener, lexicon = decoding.listener, decoding.listener.lexicon
    symbols = [lexicon.symbol(key) or 0 for word in words for key in lexicon.listen_for(word)]
    transcript = Constraint(chain(symbols, lexicon.symbol_count))
    fits = len(words) <= len(distances)
    found = (
        listener.constrained.hypotheses(distances, listener.constrained_beam, transcript)
        if fits
        else []
    )
    if not found:
        raise WarpwordError("the audio is too short for the transcript", "no_alignment")
    # Each word is judged against what was heard, with no favour for the transcript's words.
    scores = [confidence.free_score(one, decoding.calibration) for one in decoding.candidates]
    aligned = words_of(replace(decoding, posteriors=confidence.gibbs(scores)), found[0].words)
    for word, said in zip(aligned, words, strict=True):
        if not said.isdecimal() and said.casefold() != word.word.casefold():
            word.word = said  # "to" is aligned by the template of "two"
    return aligned
