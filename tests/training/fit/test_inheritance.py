"""What a model keeps of the one that it starts from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import SEVEN

from warpword.model.audio.load import load_audio
from warpword.model.dtw import graph
from warpword.model.dtw.inventory import BROKEN
from warpword.model.enrolment import enrol
from warpword.training.data.manifests import Clip
from warpword.training.fit.inheritance import choose_inventory
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network
from warpword.training.recipe.stages import english


def chosen(init, *texts, words=None):
    clips = [Clip(Path(str(number)), text) for number, text in enumerate(texts)]
    return choose_inventory(clips, words, None, init)


@pytest.fixture
def numbers(recognizer):
    """A model with words on request and a broken sound. Only its inventory means anything."""
    model, units = recognizer.model, english().unit_count
    arrays = {name: getattr(model, name)[:1].repeat(units, 0) for name in ("vectors", "springs")}
    return replace(model, inventory=english(), **arrays)


def test_data_with_no_new_word_keeps_the_whole_inventory(numbers):
    assert chosen(numbers, "one two", "Twenty three", "0") == english()


def test_a_new_word_leaves_the_words_on_request_and_the_filler_as_they_were(numbers):
    old, new = english(), chosen(numbers, "one", "twenty", "stop")
    assert set(new.vocabulary) == {"one", "stop"} and set(new.on_request) == set(old.on_request)
    assert (new.sounds, new.language) == (old.sounds, old.language)
    for word in ("one", *old.on_request):
        (was,), (now,) = old.entries(word), new.entries(word)
        assert (new.outputs[now], new.lengths[now]) == (old.outputs[was], old.lengths[was])
    assert chosen(numbers, "one", "twenty", words=["twenty"]).vocabulary == ("twenty",)


def test_training_starts_from_an_adapted_word_as_it_is(recognizer):
    example = enrol.Example("seven", load_audio(SEVEN), "seven.wav")
    adapted, _ = enrol.enroll(recognizer, [example], "adapt")
    assert adapted.inventory != recognizer.model.inventory
    network = Network(adapted.architecture, Lexicon(chosen(adapted, "seven", "one")))
    network.start_from(adapted)
    np.testing.assert_allclose(network.vectors().detach(), adapted.vectors, atol=1e-5)
    np.testing.assert_allclose(network.springs().detach(), adapted.springs, atol=1e-5)


def test_the_broken_sound_spells_only_broken_words():
    lexicon = Lexicon(inventory := english())
    assert lexicon.spellings(BROKEN) == [(inventory.broken,)]
    assert inventory.broken not in graph.chain(inventory, [lexicon.spellings("xyzzyq")]).label


def test_number_words_are_not_each_others_synonyms():
    lexicon = Lexicon(english())
    counts = {word: len(lexicon.synonyms(word)) for word in lexicon.inventory.words}
    assert {word for word, count in counts.items() if count != 1} == {"oh", "zero"}
