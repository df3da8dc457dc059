"""What a new model takes from its data, and what from the model that it starts from."""

import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpword.model.dtw.inventory import Inventory
from warpword.model.enrolment.entries import Entries
from warpword.model.store.modelfile import Model, Provenance
from warpword.training.data.dataset import choose_vocabulary
from warpword.training.data.manifests import Clip
from warpword.training.fit.lexicon import Lexicon, new_inventory
from warpword.training.fit.trainer import TrainingOptions

CHECKOUT = Path(__file__).resolve().parents[2]


def choose_inventory(
    clips: Sequence[Clip],
    words: Sequence[str] | None,
    digit_words: Sequence[str] | None,
    init: Model | None,
) -> Inventory:
    """The words to learn. There is a filler if the clips hold other words, or `init` has one."""
    outputs = choose_vocabulary(clips, words, digit_words)
    old, asked = init.inventory if init else None, set[str]()
    if old:
        known = dict(zip(old.words, old.outputs, strict=True))
        spelling = {word.casefold(): word for word in old.words}
        outputs = {spelling.get(word.casefold(), word): output for word, output in outputs.items()}
        if not digit_words:
            outputs |= {word: known[word] for word in outputs if word in known}
        if not (words or digit_words) and outputs.keys() <= known.keys():
            outputs = known
        asked = set(old.on_request) - set(outputs if words else ())
        outputs = outputs | {word: known[word] for word in old.on_request if word in asked}
    lexicon = Lexicon(new_inventory(outputs, filler=False))
    new = new_inventory(outputs, filler=not all(lexicon.covers(clip.words) for clip in clips))
    if not old:
        return new
    filler = old if old.sounds else new
    # Templates keep their lengths, which enrolment may have chosen, so that they can be copied.
    lengths = dict(zip((*new.names, *old.names), (*new.lengths, *old.lengths), strict=True))
    names = (*new.words, *filler.names[filler.background :])
    return replace(
        new,
        sounds=filler.sounds,
        language=filler.language,
        lengths=tuple(lengths[name] for name in names),
        on_request=tuple(word for word in new.words if word in asked),
    )


def adds_words(inventory: Inventory, init: Model) -> bool:
    """Whether `init` knows words, yet lacks one of these or has it only from enrolment."""
    entries = Entries(init)
    found = map(entries.find, inventory.words)
    return init.knows_words and not all(entry and entries.trained(entry) for entry in found)


def for_new_words(options: TrainingOptions) -> TrainingOptions:
    """A TDNN soon learns a few clips by heart, and then new voices fall to the filler.

    So the templates do most of the learning, and voices are changed far.
    """
    return replace(options, template_haste=10, warping=1.6, accents=0.7)


def fingerprint(model: Model | None) -> str:
    """It differs for models that would start training differently."""
    if model is None:
        return ""
    arrays = (*model.weights.values(), model.vectors, model.springs)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def provenance(init: Model | None, data_names: Sequence[str], seed: int) -> Provenance:
    """The commit is known only where warpword runs from its own repository."""
    commit = ""
    if (CHECKOUT / ".git").exists() and shutil.which("git"):
        describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        commit = subprocess.run(describe, cwd=CHECKOUT, capture_output=True, text=True).stdout
    data = dict.fromkeys((*(init.provenance.data if init else ()), *data_names))
    return Provenance(tuple(data), "warpword train" + " --init" * bool(init), seed, commit.strip())
