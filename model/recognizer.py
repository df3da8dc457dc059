"""The public recogniser."""

import os
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np

from warpword.model.audio.keypad import Key
from warpword.model.audio.load import DEFAULT_LIMITS, RATE_HZ, Limits, Source, load_audio
from warpword.model.decoding import alignment, attempts
from warpword.model.decoding.damage.checks import Hearing
from warpword.model.decoding.decoder import Asked, Decoder
from warpword.model.decoding.decoding import Decoding
from warpword.model.decoding.keys import separated
from warpword.model.decoding.results import result_of
from warpword.model.dtw import BackendName, backend
from warpword.model.errors import GrammarError, LimitError, ModelError, WarpwordError
from warpword.model.language.grammar import BASES, KINDS, Grammar, cached_grammar
from warpword.model.language.lists import ungrouped
from warpword.model.language.wording import can_hear
from warpword.model.options import ClipOptions, Layout, Options
from warpword.model.result import Result, Word
from warpword.model.store.modelfile import Model, load_model

MAX_ATTEMPTS = 5

Audio = Source | tuple[np.ndarray, int]


class Recognizer:
    """A loaded model. One instance may be shared between threads."""

    def __init__(
        self,
        model: Model,
        *,
        dtw: BackendName = "numba",
        grammars: Mapping[str, Grammar] | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        if not model.knows_words:
            raise ModelError("this model is only pre-trained: teach it words with train --init")
        self.model, self.dtw, self.limits = model, dtw, limits
        self.grammars = dict(grammars or {})
        self.decoder = Decoder(model, backend(dtw))
        self.default_grammar = "digits" if model.inventory.has_digits else "words"

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None, **options: Any) -> Recognizer:
        """Open a model file, by default the bundled one. Options are the constructor's."""
        return cls(load_model(model), **options)

    def recognize(self, audio: Audio, rate: int | None = None, **options: Any) -> Result:
        """Recognise a path, the bytes of a file, or an array and its rate.

        The options are the fields of `ClipOptions`: `grammar`, `length`, `choices` and so on.
        """
        return self.recognize_attempts([audio], rate, **options)

    def recognize_attempts(
        self, attempts: Sequence[Audio], rate: int | None = None, **options: Any
    ) -> Result:
        """Recognise one answer that was said more than once."""
        chosen = ClipOptions.of(rate=rate, **options)
        self.grammar(chosen)  # a bad grammar is refused before any audio is read
        if not isinstance(attempts, list | tuple) or not attempts:
            raise WarpwordError("give the attempts as a list of clips", "invalid_request")
        check_attempts(len(attempts))
        return self.recognize_samples([self.samples(one, chosen) for one in attempts], chosen)

    def align(self, audio: Audio, text: str, rate: int | None = None, **layout: Any) -> list[Word]:
        """When each word of a known transcript was said. `layout` is as for `recognize`."""
        words = alignment.transcript_words(self.decoder, text)
        samples = self.samples(audio, Layout.of(rate=rate, **layout))
        if (digits := ungrouped(text)) and self.default_grammar == "digits":
            # A numeral may have been said in any way: 23 as "two three" or as "twenty three".
            options = Options(values=(digits,))
            if (result := self.result(self.decode(samples, options), options)).words:
                return result.words
        return alignment.align(self.decoder, samples, words)

    def grammar_names(self) -> list[str]:
        """The built-in grammars that this model can hear, then the named ones."""
        inventory = self.model.inventory
        usable = [base for base in BASES if can_hear(inventory, KINDS[base])]
        return list(dict.fromkeys([*usable, *self.grammars]))

    # The steps of a recognition, for the service, streams and training.

    def samples(self, audio: Audio, layout: Layout, limits: Limits | None = None) -> np.ndarray:
        source, rate = audio if isinstance(audio, tuple) else (audio, layout.rate)
        return load_audio(
            source,
            rate,
            encoding=layout.encoding,
            channels=layout.channels,
            channel=layout.channel,
            limits=limits or self.limits,
        )

    def grammar(self, options: Options) -> Grammar:
        """The grammar that the options ask for, once it is known that this model can hear it."""
        chosen = options.grammar
        if chosen is None:
            chosen = "digits" if options.choices else self.default_grammar
        elif isinstance(chosen, str):
            chosen = self.grammars.get(chosen, chosen)
        if isinstance(chosen, str):
            chosen = cached_grammar(chosen, options)
        elif options.constraints():
            raise GrammarError("a named or compiled grammar takes no further constraints")
        self.decoder.listener(chosen.wording, options.spot)
        return chosen

    def threshold(self, options: Options) -> float:
        given = options.min_confidence
        return self.model.calibration.min_confidence if given is None else given

    def decode(
        self, samples: np.ndarray, options: Options, pressed: Sequence[Key] = ()
    ) -> Decoding:
        """Decode what `load_audio` returned.

        `pressed` are keys that a platform reported, which count with `keypad` as tones do.
        """
        grammar, duration, keys = self.grammar(options), len(samples) / RATE_HZ, list[Key]()
        if options.keypad:
            samples, keys = separated(samples, pressed)
        denied = {
            form for value in options.exclude for form in (ungrouped(value), value.casefold())
        }
        asked = Asked(grammar, duration, options.spot, denied, keys, not self.threshold(options))
        return Hearing(samples, self.decoder, asked).checked()

    def result(self, decoding: Decoding, options: Options) -> Result:
        result = result_of(decoding, self.threshold(options))
        if options.keypad:
            result.input = decoding.input
        if (grammar := decoding.grammar).one_word:
            costs = self.decoder.word_energies(decoding.distances, grammar.base == "digit")
            result.energies = {w: round(e, 2) if isfinite(e) else None for w, e in costs.items()}
        return result

    def recognize_samples(self, clips: Sequence[np.ndarray], options: Options) -> Result:
        """Recognise one or more attempts, each as `load_audio` returned it."""
        decodings = [self.decode(samples, options) for samples in clips]
        return self.result(attempts.together(decodings), options)


def check_attempts(count: int) -> None:
    if count > MAX_ATTEMPTS:
        raise LimitError(f"at most {MAX_ATTEMPTS} attempts are judged together", "too_large")
