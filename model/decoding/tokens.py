"""The search kernel: compose a graph, a transducer and an acceptor lazily, by token passing.

A token is a path so far. The graph's exact cost-to-go, which no grammar can lower, prunes tokens
that cannot end within the beam, so the work follows the plausible hypotheses and not the grammar.
"""

from typing import NamedTuple

import numpy as np

from warpword.model.dtw.compiled import compiled
from warpword.model.language.acceptor import DEAD, Acceptor
from warpword.model.language.lexicon import OTHER_SPEECH, SILENT
from warpword.model.language.transducer import END_SYMBOL, TransducerArrays

INSIDE = -2  # the symbol of an arc that goes on within a term
NONE = -1
# A token's fields. Tokens that agree up to DIGIT have the same future.
STATE, MEANING, NODE, IN_OTHER, DIGIT, HISTORY, QUIET, RECORD, ENTERED, BUCKET, NEXT = range(11)
FIELDS = NEXT + 1
TOTAL, ACOUSTIC, BEFORE = range(3)  # its energy with pair costs, without, and a frame earlier
HEADROOM = 1.0  # in energy
SLACK = 1e-6  # against rounding, where two sums of the same energies are compared
HALVINGS, FULL_SHARE = 30, 0.95
HASH_FACTOR, HASH_MODULUS = 1_000_003, 1_099_511_627_689


class Arcs(NamedTuple):
    """A graph's arcs, in the order of the states that they leave."""

    first: np.ndarray  # (states + 1,)
    target: np.ndarray  # (arcs,)
    unit: np.ndarray
    cost: np.ndarray
    symbol: np.ndarray  # of the term that the arc begins, or INSIDE
    frames_to_go: np.ndarray  # (states,) the fewest before a path may end


class Pruning(NamedTuple):
    bound: float  # on a whole path's energy
    keep: int  # hypotheses, and tokens with the same future
    capacity: int  # tokens a frame
    is_free: bool  # whether every path through the graph is allowed
    word_frames: int  # the fewest that a word takes
    digit_frames: int  # those to allow for each digit that the acceptor still needs
    pause_frames: int  # of silence between two words, that count as a pause


class Paths(NamedTuple):
    energies: np.ndarray  # without pair costs, best first
    ends: np.ndarray  # the row at which each one's segments end
    segments: np.ndarray  # rows of (entering arc, first frame, energy before it)


@compiled
def _step(acceptor: Acceptor, node: int, column: int) -> int:
    for arc in range(acceptor.first[node], acceptor.first[node + 1]):
        if acceptor.column[arc] == column:
            return int(acceptor.target[arc]) if len(acceptor.target) else arc + 1
    return DEAD


@compiled
def _written(
    transducer: TransducerArrays,
    way: int,
    acceptor: Acceptor,
    pairs: np.ndarray,
    node: int,
    digit: int,
) -> tuple[int, int, float]:
    """The acceptor's node, the last digit and the pair costs once an arc's output is written."""
    cost = 0.0
    for at in range(transducer.first_output[way], transducer.first_output[way + 1]):
        column = int(transducer.output[at])
        node = _step(acceptor, node, column)
        if node == DEAD:
            break
        if len(pairs):
            cost += 0.0 if digit == NONE else pairs[digit, column]
            digit = column
    return node, digit, cost


@compiled
def _closing_cost(
    transducer: TransducerArrays, acceptor: Acceptor, pairs: np.ndarray, token: np.ndarray
) -> float:
    """What it costs a token to end here; infinite if the grammar does not let it."""
    ways, least = transducer.first[token[MEANING]], np.inf
    for way in range(ways[END_SYMBOL], ways[END_SYMBOL + 1]):
        node, _, cost = _written(transducer, way, acceptor, pairs, token[NODE], token[DIGIT])
        if node != DEAD and not acceptor.to_go[node]:
            least = min(least, cost)
    return least


@compiled
def _sift(
    arcs: Arcs,
    frame: np.ndarray,
    ahead: np.ndarray,
    most: float,
    chosen: np.ndarray,
    outlooks: np.ndarray,
) -> int:
    """Put the arcs out of state 0 that cost under `most` to the end in `chosen`, cheapest first.

    That state has an arc into every term and many tokens wait at it, so this is done once for all.
    """
    count = 0
    for arc in range(arcs.first[1]):
        outlook = arcs.cost[arc] + frame[arcs.unit[arc]] + ahead[arcs.target[arc]]
        if outlook < most:
            at, count = count, count + 1
            while at and outlooks[at - 1] > outlook:
                chosen[at], outlooks[at], at = chosen[at - 1], outlooks[at - 1], at - 1
            chosen[at], outlooks[at] = arc, outlook
    return count


@compiled
def _cut(outlooks: np.ndarray, capacity: int) -> float:
    """A limit that nearly `capacity` of these are within. np.partition takes seconds to compile."""
    low = high = outlooks[0]
    for outlook in outlooks:
        low, high = min(low, outlook), max(high, outlook)
    for _ in range(HALVINGS):
        middle, within = (low + high) / 2, 0
        for j in range(len(outlooks)):
            within += outlooks[j] <= middle
        if within > capacity:
            high = middle
        elif within < FULL_SHARE * capacity:
            low = middle
        else:
            return float(middle)
    return float(low)


@compiled
def pass_tokens(
    distances: np.ndarray,
    cost_to_go: np.ndarray,
    arcs: Arcs,
    transducer: TransducerArrays,
    acceptor: Acceptor,
    pairs: np.ndarray,
    pruning: Pruning,
) -> Paths:
    """The lowest-energy paths that spell different symbols.

    A run of other speech counts as one symbol. A token's outlook is its energy so far plus the
    graph's cost-to-go.
    """
    first_arc, target, unit, cost, symbol, frames_to_go = arcs
    bound, keep, capacity, is_free, word_frames, digit_frames, pause_frames = pruning
    first_way, words_to_go, digits_to_go = transducer.first, transducer.words_to_go, acceptor.to_go
    frames, branching = len(distances), transducer.branching
    old, old_cost = np.empty((capacity, FIELDS), np.int64), np.empty((capacity, 2))
    new, new_cost = np.empty((0, FIELDS), np.int64), np.empty((0, 3))
    buckets = np.full(4 * capacity + 1, NONE)
    open_arcs, outlooks = np.empty(first_arc[1], np.int64), np.empty(first_arc[1])
    records = [(NONE, NONE, 0.0, NONE)]  # arc, frame, energy before, previous record
    old[0, :], old_cost[0, :], alive = 0, 0.0, 1
    old[0, DIGIT] = NONE
    # While tokens outnumber the capacity, those far past the last frame's cut are not even made.
    # If that leaves too few, the frame is done again with more headroom.
    t, cut, headroom = 0, np.inf, HEADROOM
    while t < frames:
        frame, ahead, limit = distances[t], cost_to_go[t + 1], min(bound, cut + headroom)
        least, count, room = np.inf, 0, 0
        for i in range(alive):
            if old[i, STATE] == 0:
                least = min(least, old_cost[i, TOTAL])
        sifted = (
            _sift(arcs, frame, ahead, limit - least, open_arcs, outlooks) if least < np.inf else 0
        )
        for i in range(alive):
            here = old[i, STATE]
            room += branching * (first_arc[here + 1] - first_arc[here] if here else sifted)
        if room > len(new):
            new, new_cost = np.empty((2 * room, FIELDS), np.int64), np.empty((2 * room, 3))
        for i in range(alive):
            here = old[i, STATE]
            for at in range(first_arc[here], first_arc[here + 1] if here else sifted):
                arc = at if here else open_arcs[at]
                state, said = target[arc], symbol[arc]
                moved = old_cost[i, TOTAL] + cost[arc] + frame[unit[arc]]
                if not moved + ahead[state] < limit:
                    if here:
                        continue
                    break
                in_other, history, quiet = old[i, IN_OTHER], old[i, HISTORY], old[i, QUIET]
                paused = quiet != NONE and t - quiet >= pause_frames
                reads = said >= 0 and not (said == OTHER_SPEECH and in_other)
                first, end = 0, 1
                if reads:
                    first, end = (
                        first_way[old[i, MEANING], said],
                        first_way[old[i, MEANING], said + 1],
                    )
                    in_other = int(said == OTHER_SPEECH)
                    history = (history * HASH_FACTOR + said) % HASH_MODULUS
                if said >= 0:
                    quiet = NONE
                elif said == SILENT and quiet == NONE:
                    quiet = t
                for way in range(first, end):
                    meaning, node, digit, energy = (
                        old[i, MEANING],
                        old[i, NODE],
                        old[i, DIGIT],
                        moved,
                    )
                    if reads:
                        if transducer.needs_pause[way] and not paused:
                            continue
                        meaning = transducer.target[way]
                    if reads and not is_free:
                        node, digit, extra = _written(transducer, way, acceptor, pairs, node, digit)
                        if node == DEAD:
                            continue
                        energy += extra
                    needed = max(
                        words_to_go[meaning] * word_frames, digits_to_go[node] * digit_frames
                    )
                    if needed + frames_to_go[state] >= frames - t:
                        continue
                    # The same hypothesis is kept once; rivals for the same future, `keep` times.
                    bucket = (node * 7919 + meaning * 613 + state * 31 + in_other) % len(buckets)
                    j, slot, rivals = buckets[bucket], NONE, 0
                    while j != NONE:
                        if (
                            new[j, STATE] == state
                            and new[j, MEANING] == meaning
                            and new[j, NODE] == node
                            and new[j, IN_OTHER] == in_other
                            and new[j, DIGIT] == digit
                        ):
                            if new[j, HISTORY] == history:
                                slot, rivals = j, keep
                                break
                            rivals += 1
                            if slot == NONE or new_cost[j, TOTAL] > new_cost[slot, TOTAL]:
                                slot = j
                        j = new[j, NEXT]
                    if is_free and j == NONE and rivals == keep:
                        # These tokens can all finish, so `keep` hypotheses cost no more than this.
                        bound = min(bound, new_cost[slot, TOTAL] + ahead[state] + SLACK)
                    if rivals < keep:
                        slot, count = count, count + 1
                        new[slot, STATE], new[slot, MEANING] = state, meaning
                        new[slot, NODE], new[slot, IN_OTHER], new[slot, DIGIT] = (
                            node,
                            in_other,
                            digit,
                        )
                        new[slot, BUCKET], new[slot, NEXT] = bucket, buckets[bucket]
                        buckets[bucket] = slot
                    elif energy >= new_cost[slot, TOTAL]:
                        continue
                    new[slot, HISTORY], new[slot, QUIET] = history, quiet
                    new[slot, RECORD] = old[i, RECORD]
                    new[slot, ENTERED] = NONE if said == INSIDE else arc
                    new_cost[slot, TOTAL], new_cost[slot, BEFORE] = energy, old_cost[i, ACOUSTIC]
                    new_cost[slot, ACOUSTIC] = moved - (old_cost[i, TOTAL] - old_cost[i, ACOUSTIC])
        for j in range(count):
            buckets[new[j, BUCKET]] = NONE
        if count <= capacity and limit < bound:
            headroom = 4 * headroom if headroom < 50 * HEADROOM else np.inf
            continue

        cut, headroom, alive = np.inf, HEADROOM, 0
        if count > capacity:
            ranked = np.empty(count)
            for j in range(count):
                ranked[j] = new_cost[j, TOTAL] + ahead[new[j, STATE]]
            cut = _cut(ranked, capacity)
        for j in range(count):
            if alive < capacity and new_cost[j, TOTAL] + ahead[new[j, STATE]] <= cut:
                if new[j, ENTERED] != NONE:
                    records.append((new[j, ENTERED], t, new_cost[j, BEFORE], new[j, RECORD]))
                    new[j, RECORD] = len(records) - 1
                for field in range(ENTERED):
                    old[alive, field] = new[j, field]
                old_cost[alive, TOTAL] = new_cost[j, TOTAL]
                old_cost[alive, ACOUSTIC] = new_cost[j, ACOUSTIC]
                alive += 1
        t += 1

    totals = old_cost[:alive, TOTAL].copy()
    for i in range(alive):
        totals[i] += _closing_cost(transducer, acceptor, pairs, old[i])
    best = np.argsort(totals, kind="mergesort")[: min(keep, np.isfinite(totals).sum())]
    ends, trail = np.empty(len(best), np.int64), [0][:0]
    for rank in range(len(best) - 1, -1, -1):
        ends[rank], record = len(trail), old[best[rank], RECORD]
        while record:
            trail.append(record)
            record = records[record][3]
    segments = np.empty((len(trail), 3))
    for row in range(len(trail)):
        arc, frame, before, _ = records[trail[-1 - row]]
        segments[row, 0], segments[row, 1], segments[row, 2] = arc, frame, before
    return Paths(old_cost[best, ACOUSTIC], len(trail) - ends, segments)
