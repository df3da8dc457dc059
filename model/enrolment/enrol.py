"""Add words to a model from a few examples or from their spelling, with no retraining."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from warpword.model.dtw.inventory import digit_meanings
from warpword.model.enrolment.averaging import Averager
from warpword.model.enrolment.entries import Entries, Entry, Template
from warpword.model.enrolment.examples import (
    Example,
    Speech,
    aligned_speech,
    digest,
    loudest_speech,
)
from warpword.model.enrolment.labels import Labels
from warpword.model.enrolment.likeness import sound_alike
from warpword.model.enrolment.noise import NoiseGuard
from warpword.model.enrolment.spelling import FRAME_BONUS, MILD_FRAME_BONUS, spelled_templates
from warpword.model.enrolment.spoken_as_spelled import Speller
from warpword.model.errors import DataError, WarpwordError
from warpword.model.language.numbers import MULTIPLIERS, NUMERALS
from warpword.model.language.transcript import vocabulary_words
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import UNTRAINED, Model

__all__ = ["Example", "Mode", "enroll", "without_word"]

Mode = Literal["add", "replace", "adapt"]
Groups = dict[str, list[Speech]]

UNLIKE_SHARE = 0.6  # of the median likeness between a word's examples
OTHER_VOICES = (0.9, 1.1)  # the speeds at which each example is heard again


def _recorded(
    base: Recognizer, examples: Iterable[Example], mode: Mode, labels: Labels, warnings: list[str]
) -> Groups:
    """The speech of each word."""
    inventory, groups = base.model.inventory, Groups()
    for example in examples:
        label = example.label
        if mode == "adapt":
            said = vocabulary_words(inventory, label)
            if new := [word for word in said if not inventory.entries(word)]:
                problem = f"cannot adapt a word that the model lacks: {new[0][:100]}"
                raise DataError(f"{example.name}: {problem}")
            if len(said) > 1:
                for word, piece in aligned_speech(base, example, warnings):
                    groups.setdefault(word, []).append(piece)
                continue
            label = said[0] if said else label
        group = groups.setdefault(labels.word(label, example.name), [])
        if speech := loudest_speech(base, example, () if mode == "adapt" else OTHER_VOICES):
            group.append(speech)
        else:
            warnings.append(f"{example.name}: no speech was heard, so it is left out")
    if silent := [word for word, group in groups.items() if not group]:
        raise DataError(f"no speech was heard in any example of: {', '.join(silent)}")
    return groups


def _rivals(entries: Entries, word: str, output: str) -> list[np.ndarray]:
    """The vectors of each trained word in the vocabulary that means something else."""
    own = entries.find(word)
    output = own.output if own else output
    others = (
        entry
        for entry in entries.words
        if entry is not own and not entry.on_request and not (output and entry.output == output)
    )
    return [np.concatenate([t.vectors for t in ts]) for ts in map(entries.trained, others) if ts]


def _template(
    averager: Averager, group: list[Speech], rivals: list[np.ndarray], warnings: list[str]
) -> Template:
    """Average a word's examples, after taking out of `group` any that is unlike the others."""
    template, likeness = averager.average(group, rivals)
    odd = likeness < UNLIKE_SHARE * max(np.median(likeness), 0)
    if len(group) < 3 or not odd.any() or odd.all():
        return template
    for index in np.flatnonzero(odd)[::-1]:
        warnings.append(f"{group.pop(index).name}: unlike the other examples, so it is left out")
    return averager.average(group, rivals)[0]


def enroll(
    base: Recognizer,
    examples: Iterable[Example] = (),
    mode: Mode = "add",
    digit_words: Sequence[str] | None = None,
    *,
    typed: Sequence[str] = (),
) -> tuple[Model, list[str]]:
    """A complete model with the examples' words and the `typed` ones, and warnings about them.

    A word that the model has already gains a template. `replace` keeps only these words. `adapt`
    refuses any that is new, and also learns from examples of several words in a row.
    `digit_words` names the words for 0 to 9.
    """
    if typed and mode == "adapt":
        raise DataError("adapting learns a voice, so it needs recordings and takes no typed words")
    warnings, meanings = list[str](), digit_meanings(digit_words)
    labels = Labels(base.model.inventory, digit_words, warnings)
    entries, guard = Entries(base.model), NoiseGuard(base)

    def add(word: str, templates: Iterable[Template]) -> Entry:
        output, guarded = meanings.get(word.casefold(), ""), map(guard.guarded, templates)
        return entries.add(word, output, guarded, promote=mode != "adapt")

    digests = set(base.model.provenance.examples)

    def noted() -> Iterator[Example]:
        for example in examples:
            digests.add(digest(example.samples))
            yield example

    spelled = [labels.word(text, f"typed word {n}") for n, text in enumerate(typed, 1)]
    for word in spelled:
        # Trained templates know a word better than its phones do.
        if not entries.trained(add(word, ())):
            add(word, spelled_templates(entries, word, guard.pause))
    recorded = _recorded(base, noted(), mode, labels, warnings)
    if not recorded and not spelled:
        cause = warnings[0] if warnings else "give examples or typed words"
        raise DataError(f"there is nothing to enrol: {cause}")
    averager, speller = Averager(base.decoder), Speller(base.decoder)
    for word, group in recorded.items():
        # Adapting is for words that the model mishears, and replacing leaves it no trained word.
        rivals = _rivals(entries, word, meanings.get(word.casefold(), "")) if mode == "add" else []
        entry = add(word, [_template(averager, group, rivals, warnings)])
        # The phones were learned from thousands of voices, and the examples hold only a few.
        if not entries.trained(entry) and speller.is_borne_out(word, group):
            bonus = MILD_FRAME_BONUS if rivals else FRAME_BONUS
            add(word, spelled_templates(entries, word, guard.pause, bonus))
    if mode == "replace":
        for entry in entries.words:
            if entry.name not in recorded and entry.name not in spelled:
                entries.remove(entry)
    provenance = replace(base.model.provenance, examples=tuple(sorted(digests)))
    model = replace(entries.assembled(), provenance=provenance)
    return model, warnings + sound_alike(Recognizer(model, dtw=base.dtw), recorded, spelled)


def without_word(model: Model, word: str) -> Model:
    """The model less one word, in any letter case. `word` and `words` then refuse it."""
    entries = Entries(model)
    found = entries.find(" ".join(word.split()))
    if found is None or found.on_request:
        raise WarpwordError("the vocabulary has no such word", "unknown_word")
    if set(model.inventory.vocabulary) <= {found.name, UNTRAINED}:
        raise DataError("this is the vocabulary's last word; delete the vocabulary instead")
    trained, name = entries.trained(found), found.name.casefold()
    if trained and (len(NUMERALS.get(name, "")) > 1 or name in MULTIPLIERS):
        # Numbers are still said with it, so it goes back to how it was before it was enrolled.
        entries.change(found, Entry(found.name, trained, NUMERALS.get(name, ""), on_request=True))
    else:
        entries.remove(found)
    return entries.assembled()
