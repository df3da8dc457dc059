"""Deterministic acceptors over digits: lengths, the Luhn check, and their intersection.

They are built as dense tables, which are easy to combine, and used in a sparse form, in which a
list of a million values also fits.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from warpword.model.dtw.compiled import compiled
from warpword.model.dtw.graph import UNREACHABLE, steps_to
from warpword.model.errors import GrammarError

DIGITS = "0123456789"
NOT_A_DIGIT = len(DIGITS)  # the column that all other outputs share
COLUMNS = NOT_A_DIGIT + 1
DEAD = -1
MAX_NODES = 20_000
MAX_TO_GO = 255

_COLUMN = {digit: column for column, digit in enumerate(DIGITS)}


def columns(output: Iterable[str]) -> list[int]:
    return [_COLUMN.get(token, NOT_A_DIGIT) for token in output]


class Acceptor(NamedTuple):
    """Node 0 is the start. Every arc leads towards a node that accepts."""

    first: np.ndarray  # (nodes + 1,) int32: where each node's arcs begin
    column: np.ndarray  # (arcs,) uint8
    target: np.ndarray  # (arcs,) int32; empty in a tree, where arc i leads to node i + 1
    to_go: np.ndarray  # (nodes,) uint8: the fewest arcs to a node that accepts

    def walk(self, output: Sequence[str]) -> tuple[int, int]:
        """The last node that an output reaches, and how much of the output led there."""
        return _walk(self, np.array(columns(output), np.int64))

    def accepts(self, output: Sequence[str]) -> bool:
        node, taken = self.walk(output)
        return taken == len(output) and not self.to_go[node]

    def is_closed(self, node: int) -> bool:
        """Whether nothing may follow."""
        return bool(self.first[node] == self.first[node + 1])


@compiled
def _walk(acceptor: Acceptor, output: np.ndarray) -> tuple[int, int]:
    node = 0
    for taken in range(len(output)):
        arc, end = acceptor.first[node], acceptor.first[node + 1]
        while arc < end and acceptor.column[arc] != output[taken]:
            arc += 1
        if arc == end:
            return node, taken
        node = acceptor.target[arc] if len(acceptor.target) else arc + 1
    return node, len(output)


class Table(NamedTuple):
    following: np.ndarray  # (nodes, COLUMNS): the next node, or DEAD
    final: np.ndarray  # (nodes,)

    def sparse(self) -> Acceptor:
        source, column = np.nonzero(self.following != DEAD)
        target = self.following[source, column]
        to_go = steps_to(self.final, source, target)
        if to_go[0] == UNREACHABLE:
            raise unsatisfiable()
        useful = to_go[target] < UNREACHABLE
        return Acceptor(
            np.searchsorted(source[useful], np.arange(len(to_go) + 1)).astype(np.int32),
            column[useful].astype(np.uint8),
            target[useful],
            to_go.clip(max=MAX_TO_GO).astype(np.uint8),
        )


def unsatisfiable() -> GrammarError:
    return GrammarError("no answer meets all the constraints", "unsatisfiable_grammar")


def explore[State: Hashable](
    start: State,
    following: Callable[[State], Sequence[State | None]],
    is_final: Callable[[State], bool],
    max_nodes: int = MAX_NODES,
) -> Table:
    """Number the states that `following`, which gives one for each column, reaches."""
    states, numbers, rows = [start], {start: 0}, []
    for state in states:
        row = [DEAD] * COLUMNS
        for column, after in enumerate(following(state)):
            if after is not None:
                if after not in numbers:
                    numbers[after] = len(states)
                    states.append(after)
                row[column] = numbers[after]
        rows.append(row)
        if len(states) > max_nodes:
            raise GrammarError(f"the grammar needs over {max_nodes} states", "grammar_too_large")
    return Table(np.array(rows, np.int32), np.array([is_final(state) for state in states]))


def lengths(shortest: int, longest: int | None) -> Table:
    def following(count: int) -> list[int | None]:
        if longest is None:
            return [min(count + 1, shortest)] * COLUMNS
        return [count + 1 if count < longest else None] * COLUMNS

    return explore(0, following, lambda count: count >= shortest)


def luhn() -> Table:
    """A state is the checksum if the number ends here, and if it ends one digit later."""
    doubled = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
    return explore(
        (0, 0),
        lambda sums: [((sums[1] + d) % 10, (sums[0] + doubled[d]) % 10) for d in range(10)],
        lambda sums: sums[0] == 0,
    )


def intersect(first: Table, second: Table) -> Table:
    def following(pair: tuple[int, int]) -> list[tuple[int, int] | None]:
        left, right = first.following[pair[0]].tolist(), second.following[pair[1]].tolist()
        return [None if DEAD in both else both for both in zip(left, right, strict=True)]

    return explore((0, 0), following, lambda at: bool(first.final[at[0]] and second.final[at[1]]))


ANYTHING = lengths(0, None).sparse()
