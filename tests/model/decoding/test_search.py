"""The pruned, lazily composed search against exact search, on cases small enough to list."""

from itertools import pairwise, product

import numpy as np
import pytest

from warpword import Grammar
from warpword.model.decoding import search
from warpword.model.dtw import backend, graph
from warpword.model.dtw.inventory import Inventory
from warpword.model.errors import LimitError
from warpword.model.language import rules
from warpword.model.language.lexicon import SILENT
from warpword.model.language.transducer import Transducer

DIGITS = {3: "0", 4: "1", 5: "8"}  # by symbol
INVENTORY = Inventory(("a", "b", "c"), ("0", "1", "8"), (), ((3,), (3,), (4,), (1,)))
FRAMES = 9
ENGINE = backend("numba")


def transducer(outputs):
    rule = rules.repeated(rules.either(*(rules.word(str(s), out) for s, out in outputs.items())))
    return Transducer(rules.arcs_of(rule), int, 6)


def constraint(grammar, outputs=DIGITS):
    pairs = search.NO_PAIRS if grammar.pairs is None else grammar.pairs
    return search.Constraint(transducer(outputs), grammar.acceptor, pairs)


def case(seed):
    rng = np.random.default_rng(seed)
    distances = rng.uniform(0, 9, (FRAMES, INVENTORY.unit_count)).astype(np.float32)
    springs = rng.uniform(0, 2, (INVENTORY.unit_count, graph.MOVES)).astype(np.float32)
    loop = graph.loop(INVENTORY, range(3))
    return distances, springs, search.Search(loop, springs, ENGINE, [*DIGITS, SILENT], 3)


def exact(distances, springs):
    costs = {}
    for words in (w for count in range(5) for w in product(range(3), repeat=count)):
        chain = graph.chain(INVENTORY, [[(word,)] for word in words])
        costs[tuple(w + 3 for w in words)] = ENGINE.forward(distances, springs, chain)[
            -1, len(words)
        ]
    return {said: cost for said, cost in costs.items() if np.isfinite(cost)}


@pytest.mark.parametrize("seed", range(8))
def test_the_n_best_are_the_n_best(seed):
    distances, springs, searcher = case(seed)
    wanted = sorted(exact(distances, springs).items(), key=lambda item: item[1])[
        : search.HYPOTHESES
    ]
    found = searcher.hypotheses(distances, 1e3)
    assert [one.symbols for one in found] == [said for said, _ in wanted]
    assert [one.energy for one in found] == pytest.approx([cost for _, cost in wanted])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "constraints",
    [
        {"length": 4},
        {"length": 1},
        {"luhn": True, "min_length": 2},
        {"pattern": "8[01]{2}|11"},
        {"values": ["018", "88", "1000", "7"]},
        {"min_length": 2, "pairs": {"01": 9, "11": 4, "80": 7, "18": 2}},
    ],
)
# With words of several digits, the search is exact only within its widest finite beam.
@pytest.mark.parametrize(("outputs", "beam"), [(DIGITS, 0.5), ({3: "0", 4: "11", 5: "88"}, 8)])
def test_a_narrow_beam_still_finds_the_grammars_best(seed, constraints, outputs, beam):
    distances, springs, searcher = case(seed)
    grammar, pairs = Grammar(**constraints), constraints.get("pairs", {})
    costs = exact(distances, springs)
    digits = {said: "".join(map(outputs.get, said)) for said in costs}
    wanted = min(
        (said for said in costs if grammar.allows(digits[said])),
        key=lambda s: costs[s] + sum(pairs.get(a + b, 0) for a, b in pairwise(digits[s])),
    )
    best = searcher.hypotheses(distances, beam, constraint(grammar, outputs))[0]
    assert (best.symbols, best.energy) == (wanted, pytest.approx(costs[wanted]))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("margin", [3, np.inf])
def test_starting_narrow_loses_nothing_within_the_margin(seed, margin, monkeypatch):
    distances, _, searcher = case(seed)
    asked = constraint(Grammar(luhn=True, min_length=2))
    whole = searcher.hypotheses(distances, 30, asked)
    monkeypatch.setattr(search, "WHOLE_BEAM_FRAMES", 1)
    wanted = [one for one in whole if one.energy < whole[0].energy + margin]
    assert wanted and searcher.hypotheses(distances, 30, asked, margin)[: len(wanted)] == wanted


def test_there_is_no_hypothesis_when_the_words_cannot_fit():
    distances, _, searcher = case(0)
    assert searcher.hypotheses(distances, 10, constraint(Grammar(length=5))) == []


def test_work_is_budgeted_before_searching(monkeypatch):
    distances, _, searcher = case(0)
    monkeypatch.setattr(search, "MAX_CELLS", 50)
    with pytest.raises(LimitError):
        searcher.hypotheses(distances, 10)
