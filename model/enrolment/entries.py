"""A model taken apart into its entries, so that words can be added and removed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warpword.model.dtw.inventory import BROKEN
from warpword.model.language.pronunciations import PHONES
from warpword.model.store.modelfile import Model

STAY, ADVANCE, SKIP = range(3)  # the columns of springs


class Template(NamedTuple):
    vectors: np.ndarray  # (positions, dimension)
    springs: np.ndarray  # (positions, moves), which also carry each position's offset

    def is_copy_of(self, other: Template) -> bool:
        return np.array_equal(self.vectors, other.vectors)


class Entry(NamedTuple):
    name: str
    templates: tuple[Template, ...] = ()
    output: str = ""
    on_request: bool = False


def is_trained(vectors: np.ndarray) -> np.ndarray:
    """For each row. Training leaves vectors of unit length, and averaging examples does not."""
    return np.isclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


class Entries:
    def __init__(self, model: Model) -> None:
        self.model, inventory = model, model.inventory
        ends = np.cumsum([length for lengths in inventory.lengths for length in lengths])
        templates = map(
            Template, np.split(model.vectors, ends), np.split(model.springs, ends), strict=False
        )
        own = [tuple(next(templates) for _ in lengths) for lengths in inventory.lengths]
        self.words = [
            Entry(word, own[entry], inventory.outputs[entry], word in inventory.on_request)
            for entry, word in enumerate(inventory.words)
        ]
        self.background = Entry("", own[inventory.background])
        self.sounds: dict[str, Entry] = {}  # the phones, and the sound of damaged speech
        self.retired: list[Entry] = []  # former words, which are now part of the filler
        for name, entry in zip(inventory.sounds, inventory.filler, strict=True):
            if name in (*PHONES, BROKEN) and name not in self.sounds:
                self.sounds[name] = Entry(name, own[entry])
            else:
                self.retired.append(Entry(name, own[entry]))

    def find(self, label: str) -> Entry | None:
        """The word with this name, in any letter case."""
        return next((e for e in self.words if e.name.casefold() == label.casefold()), None)

    def add(self, name: str, output: str, templates: Iterable[Template], *, promote: bool) -> Entry:
        """Give a word, new or not, more templates. `promote` puts it in the vocabulary."""
        word = self.find(name)
        if word is None:
            # A former word takes its templates back, or the filler would always rival it.
            former = [e for e in self.retired if e.name.casefold() == name.casefold()]
            self.retired = [e for e in self.retired if e.name.casefold() != name.casefold()]
            word = Entry(name, tuple(t for e in former for t in self.trained(e)), output)
            self.words.append(word)
        new = (t for t in templates if not any(map(t.is_copy_of, word.templates)))
        grown = word._replace(templates=(*word.templates, *new))
        if promote and word.on_request:
            # "Twenty" is one word, where its output would be two digits and too long for `word`.
            # The number grammars find it by its name.
            output = word.output if len(word.output) == 1 else ""
            grown = grown._replace(output=output, on_request=False)
        self.change(word, grown)
        return grown

    def change(self, old: Entry, new: Entry) -> None:
        self.words = [new if entry is old else entry for entry in self.words]

    def remove(self, word: Entry) -> None:
        """Forget a word's enrolled templates, and move its trained ones to the filler.

        Training makes a word's templates fit it better than the filler's phones do. Without them
        a removed "five" would be explained poorly, and could be accepted as "nine".
        """
        self.words = [entry for entry in self.words if entry is not word]
        if trained := self.trained(word):
            self.retired.append(Entry(word.name, trained))

    def trained(self, entry: Entry) -> tuple[Template, ...]:
        """A spelled template has trained vectors too, but they are copies of the phones'."""
        phones = {t.vectors[0].tobytes() for sound in self.sounds.values() for t in sound.templates}
        own = (t for t in entry.templates if t.vectors[0].tobytes() not in phones)
        return tuple(template for template in own if is_trained(template.vectors).all())

    def assembled(self) -> Model:
        filler = [*self.sounds.values(), *self.retired]
        entries = [*self.words, self.background, *filler]
        templates = [template for entry in entries for template in entry.templates]
        return replace(
            self.model,
            inventory=replace(
                self.model.inventory,
                words=tuple(word.name for word in self.words),
                outputs=tuple(word.output for word in self.words),
                on_request=tuple(word.name for word in self.words if word.on_request),
                sounds=tuple(sound.name for sound in filler),
                lengths=tuple(tuple(len(t.vectors) for t in e.templates) for e in entries),
            ),
            vectors=np.concatenate([template.vectors for template in templates]),
            springs=np.concatenate([template.springs for template in templates]),
        )
