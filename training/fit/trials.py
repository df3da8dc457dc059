"""Questions with known answers, decoded once, for fitting confidence.

Held-out clips are mostly single words. So long strings, card numbers, wrong lengths, corrections,
typed choices and damage are staged from them, in about the shares in which callers produce them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warpword.model.acoustic.architecture import FRAME_SAMPLES
from warpword.model.audio.load import RATE_HZ
from warpword.model.decoding.confidence import Candidate
from warpword.model.language.grammar import Grammar
from warpword.model.language.lexicon import Lexicon
from warpword.model.language.numbers import LARGE_NUMBERS
from warpword.model.options import Options
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model
from warpword.training.data import augment, mishaps
from warpword.training.data.dataset import AudioStore
from warpword.training.data.manifests import Clip
from warpword.training.data.speech import Speech, glue

MAX_CLIPS, MAX_STRINGS = 3000, 1500
MAX_OTHER_WORDS = 5  # a longer sentence is never mistaken for an answer
CARD_DIGITS, CHOICES = 16, 5
# One string in twenty holds a correction. More are staged, and each counts for less.
CORRECTION_SHARE, CORRECTION_WEIGHT = 0.2, 0.2
OTHER_SPEECH_WEIGHT = 0.5
TYPICAL_TEMPERATURE = 2.2  # the beams are in nats, and the fitted temperature is not known yet
# The kinds of clip that a manifest may name, and what is asked of each.
KINDS = {
    "date": Options(grammar="date", date_order="mdy"),
    "expiry": Options(grammar="expiry"),
    "boolean": Options(grammar="boolean"),
}


class Question(NamedTuple):
    samples: np.ndarray
    options: Options
    value: str  # empty where the right outcome is a refusal
    weight: float = 1.0
    is_plain: bool = False  # a clip as it was recorded, with nothing asked but the default
    is_damaged: bool = False  # then a refusal is right too


class Trial(NamedTuple):
    candidates: list[Candidate]
    grammar: Grammar
    value: str
    weight: float
    is_plain: bool
    is_damaged: bool


def each_tried(model: Model, questions: Iterable[Question]) -> Iterator[Trial | None]:
    """None for a question that is refused whatever the confidence."""
    typical = replace(model.calibration, temperature=TYPICAL_TEMPERATURE)
    recognizer = Recognizer(replace(model, calibration=typical))
    for question in questions:
        found = recognizer.decode(question.samples, question.options)
        yield None if found.doubt else Trial(found.candidates, found.grammar, *question[2:])


def tried(model: Model, questions: Iterable[Question]) -> list[Trial]:
    return list(filter(None, each_tried(model, questions)))


class _Stage:
    def __init__(
        self, model: Model, clips: Sequence[Clip], store: AudioStore, channel: augment.Channel
    ) -> None:
        self.recognizer, self.store, self.channel = Recognizer(model), store, channel
        self.rng, self.lexicon = np.random.default_rng(0), Lexicon(model.inventory)
        outputs_of = dict(zip(model.inventory.words, model.inventory.outputs, strict=True))
        self.base = "digits" if all(map(outputs_of.get, model.inventory.vocabulary)) else "words"
        self.grammar = self.recognizer.grammar(Options(grammar=self.base))
        self.clips = [clips[i] for i in self.rng.permutation(len(clips))[:MAX_CLIPS]]
        meaning = self.recognizer.decoder.meaning
        outputs = {clip: meaning(clip.text, self.grammar) for clip in self.clips}
        self.answers = {
            c: output for c, output in outputs.items() if output and c.kind not in KINDS
        }
        self.others = [c for c in self.clips if not outputs[c] and self._is_fair_negative(c)]

    def _is_fair_negative(self, clip: Clip) -> bool:
        """Short, and not "to" or "for", which sound as if they were answers."""
        sounds_right = all(map(self.lexicon.own_entries, clip.words))
        return len(clip.words) <= MAX_OTHER_WORDS and not sounds_right and clip.kind not in KINDS

    def _pick(self, clips: Sequence[Clip]) -> Clip:
        return clips[int(self.rng.integers(len(clips)))]

    def _degraded(self, samples: np.ndarray) -> np.ndarray:
        if self.rng.random() < 0.3:
            return augment.telephone(samples)
        return self.channel(self.rng, augment.respeak(self.rng, samples))

    def _asking(self, length: int, chance: float) -> Options:
        return Options(grammar=self.base, length=length if self.rng.random() < chance else None)

    def single_clips(self) -> Iterator[Question]:
        plain = Options(grammar=self.base)
        for clip, output in self.answers.items():
            samples, value = self.store[clip.path], self.grammar.value(output)
            yield Question(samples, plain, value, is_plain=True)
            for _ in range(2):
                yield Question(self._degraded(samples), self._asking(len(output), 0.4), value)
            if self.rng.random() < 0.1:
                length = max(1, len(output) + int(self.rng.choice([-1, 1])))
                asked = Options(grammar=self.base, length=length)
                yield Question(self._degraded(samples), asked, value * (length == len(output)))
        for clip in self.others:
            samples = self.store[clip.path]
            yield Question(samples, plain, "", OTHER_SPEECH_WEIGHT, is_plain=True)
            asked = self._asking(len(clip.words), 0.3)
            yield Question(self._degraded(samples), asked, "", OTHER_SPEECH_WEIGHT)
        for _ in range(len(self.clips) // 6):
            noise = self.channel.noise(self.rng, int(self.rng.uniform(0.5, 4) * RATE_HZ))
            yield Question(self.channel(self.rng, noise), plain, "")

    def _drawn(self, pool: Sequence[Clip], length: int) -> tuple[list[Clip], tuple[str, ...]]:
        parts, output = [], tuple[str, ...]()
        while len(output) < length:
            parts.append(self._pick(pool))
            output += self.answers[parts[-1]]
        return parts, output

    def _glued(self, parts: Sequence[Clip]) -> np.ndarray:
        return self._degraded(
            glue(self.rng, [Speech(self.store[c.path], c.words) for c in parts]).samples
        )

    def strings(self) -> Iterator[Question]:
        """Each from one speaker's clips, of words whose meaning does not depend on a neighbour."""
        pools = defaultdict(list)
        for clip, output in self.answers.items():
            if len(output) == len(clip.words) and not LARGE_NUMBERS.intersection(clip.words):
                pools[clip.speaker].append(clip)
        varied = [clip for pool in pools.values() if len(pool) > 2 for clip in pool]
        luhn = Grammar(luhn=True)
        for _ in range(min(MAX_STRINGS, 3 * len(varied))):
            pool, draw = pools[self._pick(varied).speaker], self.rng.random()
            is_card = self.base == "digits" and draw < 0.35
            length = CARD_DIGITS - 1 if is_card else int(self.rng.choice([3, 4, 5, 7, 10, 15]))
            parts, output = self._drawn(pool, length)
            if is_card and draw > 0.04:  # the rest are nearly all misspoken
                for _ in range(100):
                    if not luhn.objection(output):
                        break
                    parts, output = self._drawn(pool, length)
            asked = self._asking(len(output), 0.8 if is_card else 0.5)
            asked, value = asked.model_copy(update={"luhn": is_card}), self.grammar.value(output)
            weight = 1.0
            if self.others and self.rng.random() < CORRECTION_SHARE:  # a correction, or a remark
                parts.insert(self.rng.integers(len(parts) + 1), self._pick(self.others))
                if asked.length and self.rng.random() < 0.5:  # it may pass for a missing digit
                    asked = asked.model_copy(update={"length": asked.length + 1})
                value, weight = "", CORRECTION_WEIGHT
            value = "" if is_card and luhn.objection(output) else value
            yield Question(self._glued(parts), asked, value, weight)

    def damage(self) -> Iterator[Question]:
        if self.lexicon.inventory.broken is None:
            return
        kinds = list(mishaps.BREAKING)
        for clip, output in self.answers.items():
            samples = self.store[clip.path]
            answers = self.recognizer.decode(samples, Options(grammar=self.base)).answers
            if len(output) > 1 and answers:
                words = answers[0].candidate.hypothesis.words
                spans = np.array([(word.start, word.end) for word in words]) * FRAME_SAMPLES
                speech = Speech(samples, ("",) * len(words), spans)
                mishap = kinds[self.rng.integers(len(kinds))]
                _, heard = mishap(self.rng, speech, augment.telephone(samples))
                asked, value = self._asking(len(output), 0.3), self.grammar.value(output)
                yield Question(heard, asked, value, is_damaged=True)

    def typed(self) -> Iterator[Question]:
        """Dates and yes or no, where the clips have them, and other words as typed choices."""
        if self.lexicon.inventory.language != "en":
            return
        for clip in (clip for clip in self.clips if clip.kind in KINDS):
            for _ in range(3):
                yield Question(self._degraded(self.store[clip.path]), KINDS[clip.kind], clip.value)
            other = self._pick([*self.others, *self.answers])
            if not self.recognizer.decoder.meaning(
                other.text, self.recognizer.grammar(KINDS[clip.kind])
            ):
                yield Question(self._degraded(self.store[other.path]), KINDS[clip.kind], "")
        spelled = [
            c for c in self.others if len(c.words) < 3 and all(map(self.lexicon.knows, c.words))
        ]
        texts = sorted({clip.text for clip in spelled})
        for _ in range(20 * (len(texts) > 2 * CHOICES)):
            choices = {self._pick(spelled).text for _ in range(CHOICES)}
            asked = Options.of(choices=sorted(choices))
            listed = [clip for clip in spelled if clip.text in choices]
            for clip in (self._pick(pool) for pool in [listed, spelled, self.clips] * 20):
                samples = self.store[clip.path]
                if len(clip.words) <= MAX_OTHER_WORDS:
                    samples = self._degraded(samples) if self.rng.random() < 0.6 else samples
                    right = clip.text in choices
                    yield Question(
                        samples, asked, clip.text * right, 1 if right else OTHER_SPEECH_WEIGHT
                    )


def staged_questions(
    model: Model, clips: Sequence[Clip], store: AudioStore, channel: augment.Channel
) -> Iterator[Question]:
    stage = _Stage(model, clips, store, channel)
    for questions in stage.single_clips(), stage.strings(), stage.damage(), stage.typed():
        yield from questions


def staged_trials(
    model: Model, clips: Sequence[Clip], store: AudioStore, channel: augment.Channel
) -> list[Trial]:
    return tried(model, staged_questions(model, clips, store, channel))
