from functools import partial

import numpy as np
import pytest
import torch

from warpword.model.dtw import backend, graph
from warpword.model.dtw.differentiable import energies
from warpword.model.dtw.inventory import Inventory

INVENTORY = Inventory(("a", "b"), ("1", "2"), (), ((3,), (2, 4), (1,)))
UNITS = INVENTORY.unit_count
LOOP = graph.loop(INVENTORY, [0, 1])
CHAIN = graph.chain(INVENTORY, [[(0,)], [(1,)]])
BOTH = pytest.mark.parametrize("dtw", ["numba", "torch"])
HARD_AND_SOFT = pytest.mark.parametrize("temperature", [0.0, 0.7])


def problem(frames, seed=0):
    generator = torch.Generator().manual_seed(seed)
    shapes = (frames, UNITS), (UNITS, graph.MOVES)
    return [
        torch.rand(s, generator=generator, dtype=torch.float64).mul(3).requires_grad_()
        for s in shapes
    ]


def every_path(network, distances, springs, state=0, t=0):
    if t == len(distances):
        yield from [0.0] * int(network.final[state] == 0)
        return
    for arc in np.flatnonzero(network.source == state):
        step = (
            network.weight[arc]
            + springs.flat[network.spring[arc]]
            + distances[t, network.unit[arc]]
        )
        for rest in every_path(network, distances, springs, network.target[arc], t + 1):
            yield step + rest


@BOTH
@HARD_AND_SOFT
@pytest.mark.parametrize("network", [LOOP, CHAIN, graph.side_by_side(INVENTORY, [0, 1])])
def test_energy_equals_an_enumeration_of_all_paths(dtw, temperature, network):
    distances, springs = problem(5)
    costs = np.array(
        list(every_path(network, distances.detach().numpy(), springs.detach().numpy()))
    )
    wanted = (
        -temperature * np.logaddexp.reduce(-costs / temperature) if temperature else costs.min()
    )
    found = energies(distances, [5], springs, [network], temperature=temperature, dtw=dtw)
    assert found.item() == pytest.approx(wanted)


def test_a_hand_worked_warp():
    """Three frames on a three-unit template with stiff skips and stays: advance three times."""
    distances, springs = np.ones((3, UNITS)), np.tile([5.0, 0.25, 5.0], (UNITS, 1))
    table = backend("numba").forward(distances, springs, graph.side_by_side(INVENTORY, [0]))
    assert table[-1, 1] == graph.ENTRY_COST + 3 * (1 + 0.25)


@BOTH
def test_the_gradient_finds_a_planted_path(dtw):
    planted = [9, 0, 0, 1, 2, 5, 7, 8, 9]
    distances = torch.full((len(planted), UNITS), 10.0)
    distances[range(len(planted)), planted] = 0
    distances.requires_grad_()
    springs = torch.zeros(UNITS, graph.MOVES)
    energies(distances, [len(planted)], springs, [LOOP], temperature=0, dtw=dtw).backward()
    assert distances.grad.argmax(1).tolist() == planted


@BOTH
@HARD_AND_SOFT
def test_gradcheck(dtw, temperature):
    def function(distances, springs):
        return energies(distances, [4, 3], springs, [CHAIN, LOOP], temperature=temperature, dtw=dtw)

    assert torch.autograd.gradcheck(function, problem(7), fast_mode=True)


@HARD_AND_SOFT
@pytest.mark.parametrize("tied", [False, True])
def test_the_paths_agree_on_a_batch_of_unequal_lengths(temperature, tied):
    lengths, networks, outcomes = [9, 1, 20, 4], [CHAIN, LOOP, LOOP, CHAIN], []
    for dtw in ("numba", "torch"):
        inputs = problem(sum(lengths))
        if tied:
            inputs = [torch.ones_like(tensor, requires_grad=True) for tensor in inputs]
        found = energies(inputs[0], lengths, inputs[1], networks, temperature=temperature, dtw=dtw)
        outcomes.append(
            [found, *torch.autograd.grad(found @ torch.arange(1.0, 5).double(), inputs)]
        )
    torch.testing.assert_close(*outcomes)
    # Every frame is matched exactly once, ties or not.
    assert outcomes[0][1].sum(1).tolist() == pytest.approx(np.repeat([1, 2, 3, 4], lengths))


@BOTH
@HARD_AND_SOFT
def test_a_clip_shorter_than_its_templates_is_infinite_and_gives_no_nan(dtw, temperature):
    distances, springs = problem(8)
    found = energies(distances, [2, 6], springs, [CHAIN, CHAIN], temperature=temperature, dtw=dtw)
    found.backward(torch.ones_like(found))
    assert found.isinf().tolist() == [True, False]
    assert springs.grad.isfinite().all() and not distances.grad[:2].any()


@HARD_AND_SOFT
def test_a_chain_never_costs_less_than_the_loop(temperature):
    for seed in range(20):
        distances, springs = problem(12, seed)
        twice = torch.cat([distances, distances])
        chain, loop = energies(twice, [12, 12], springs, [CHAIN, LOOP], temperature=temperature)
        assert chain >= loop


@pytest.mark.parametrize("transcript", [[], [0], [1, 1], [0, 1]])
def test_a_transcript_and_all_but_it_make_up_the_loop(transcript):
    distances, springs = problem(9)
    right = graph.chain(INVENTORY, [[(word,)] for word in transcript])
    wrong = graph.all_but(INVENTORY, [[word] for word in transcript], [0, 1])
    found = energies(distances.repeat(3, 1), [9] * 3, springs, [right, wrong, LOOP], temperature=1)
    assert -(-found[:2]).logsumexp(0).item() == pytest.approx(found[2].item())


@pytest.mark.parametrize("temperature", [1e-3, 1.0, 50.0])
def test_the_paths_agree_on_many_rivals_and_wide_gaps(temperature):
    many = Inventory(tuple(map(str, range(300))), ("",) * 300, (), ((2,),) * 301)
    distances = np.random.default_rng(0).exponential(20, (30, many.unit_count))
    arguments = distances, np.ones((many.unit_count, 3)), graph.loop(many, range(300)), temperature
    tables = (backend(name).forward(*arguments) for name in ("numba", "torch"))
    np.testing.assert_allclose(*tables, atol=1e-5)


@BOTH
@HARD_AND_SOFT
def test_the_recurrence_resumes_from_its_last_row(dtw, temperature):
    distances, springs = (tensor.detach().numpy() for tensor in problem(10))
    forward = backend(dtw).forward
    row = forward(distances[:4], springs, LOOP, temperature)[-1]
    resumed = forward(distances[4:], springs, LOOP._replace(start=row), temperature)
    np.testing.assert_allclose(resumed, forward(distances, springs, LOOP, temperature)[4:])


@BOTH
@pytest.mark.parametrize("network", [LOOP, CHAIN])
def test_the_cost_so_far_and_the_cost_to_go_meet_at_the_best_path(dtw, network):
    distances, springs = (tensor.detach().numpy() for tensor in problem(9))
    so_far = backend(dtw).forward(distances, springs, network)
    to_go = backend(dtw).cost_to_go(springs, network)(distances)
    np.testing.assert_allclose((so_far + to_go).min(1), (so_far[-1] + network.final).min())


@BOTH
@HARD_AND_SOFT
@pytest.mark.parametrize(
    ("spelling", "fewer"), [((0, 0, 0), 2), ((0, 1, 0), 0), ((2, 0, 2, 2), 1), ((0, 2, 0), 1)]
)
def test_fusing_templates_changes_no_energy(dtw, temperature, spelling, fewer):
    distances, springs = problem(14)
    plain = graph.chain(INVENTORY, [[spelling]])
    plain = plain._replace(label=np.full_like(plain.label, graph.NO_LABEL))
    both = [plain, graph.fused(plain)]
    assert len(plain.start) - len(both[1].start) == fewer
    found = energies(distances, [14], springs, both, temperature=temperature, dtw=dtw, clips=[0, 0])
    assert found[0].isfinite() and found[0].item() == pytest.approx(found[1].item())


def test_a_clip_may_have_several_graphs_or_none():
    distances, springs = problem(12)
    for dtw in ("numba", "torch"):
        found = partial(energies, springs=springs, graphs=[CHAIN, LOOP], temperature=1, dtw=dtw)
        twice = found(distances[5:].repeat(2, 1), [7, 7])
        torch.testing.assert_close(found(distances, [5, 7], clips=[1, 1]), twice)


@pytest.mark.parametrize(("frames", "gap"), [(8, 500.0), (60, 35.0)])
def test_gaps_too_wide_for_probabilities_give_the_same_energy_and_gradient(frames, gap):
    """In the second, each frame is in range, but the only paths that end fall far behind."""
    chain, outcomes = graph.chain(INVENTORY, [[(0,)]] * (frames // 3)), []
    for dtw in ("numba", "torch"):
        distances, springs = problem(frames)
        heard = distances / 9 + gap * (torch.arange(UNITS) < UNITS - 1)
        found = energies(heard, [frames], springs, [chain], temperature=1, dtw=dtw)
        outcomes.append([found, *torch.autograd.grad(found, (distances, springs))])
    assert outcomes[0][0].isfinite()
    torch.testing.assert_close(*outcomes, rtol=1e-5, atol=1e-5)
