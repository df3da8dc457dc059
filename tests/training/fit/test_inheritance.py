"""What a model keeps of the one that it starts from."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from support import SEVEN

from warpword.model.audio.load import load_audio
from warpword.model.dtw import graph
from warpword.model.dtw.inventory import BROKEN
from warpword.model.enrolment import enrol
from warpword.training.data.manifests import Clip
from warpword.training.fit.inheritance import adds_words, choose_inventory, for_new_words
from warpword.training.fit.lexicon import Lexicon
from warpword.training.fit.network import Network
from warpword.training.fit.objective import Objective
from warpword.training.fit.trainer import Trainer, TrainingOptions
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


def test_words_are_new_until_training_has_made_their_templates(recognizer):
    bundled, samples = recognizer.model, load_audio(SEVEN)
    adapted, _ = enrol.enroll(recognizer, [enrol.Example("seven", samples, "a")], "adapt")
    recorded, _ = enrol.enroll(recognizer, [enrol.Example("sieben", samples, "a")])
    typed, _ = enrol.enroll(recognizer, typed=["stop"])
    assert not adds_words(chosen(bundled, "one", "twenty"), bundled)
    assert not adds_words(chosen(adapted, "seven"), adapted)
    assert adds_words(chosen(bundled, "one", "stop"), bundled)
    assert adds_words(chosen(recorded, "sieben"), recorded)
    assert adds_words(chosen(typed, "stop"), typed)


def test_new_words_hasten_the_templates_and_not_the_layers(recognizer):
    model = recognizer.model

    def moves(options):
        network = Network(model.architecture, lexicon := Lexicon(model.inventory))
        network.start_from(model)
        trainer = Trainer(network, Objective(lexicon, options.chosen_loss(), "numba"), options)
        for weight in network.parameters():
            weight.grad = torch.ones_like(weight)
        weights = network.offsets, network.stiffness, network.tdnn.stem.weight
        before = [weight.detach().clone() for weight in weights]
        trainer.optimiser.step(1e-3)
        return np.array(
            [(w.detach() - b).abs().mean() for w, b in zip(weights, before, strict=True)]
        )

    ratios = moves(for_new_words(TrainingOptions())) / moves(TrainingOptions())
    np.testing.assert_allclose(ratios, [10, 10, 1], rtol=0.01)


def test_the_broken_sound_spells_only_broken_words():
    lexicon = Lexicon(inventory := english())
    assert lexicon.spellings(BROKEN) == [(inventory.broken,)]
    assert inventory.broken not in graph.chain(inventory, [lexicon.spellings("xyzzyq")]).label


def test_number_words_are_not_each_others_synonyms():
    lexicon = Lexicon(english())
    counts = {word: len(lexicon.synonyms(word)) for word in lexicon.inventory.words}
    assert {word for word, count in counts.items() if count != 1} == {"oh", "zero"}
