"""What may be said, and what it is worth. A grammar knows nothing of frames or of any one model."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import Any, Literal

import numpy as np

from warpword.model.errors import GrammarError
from warpword.model.language import acceptor, dates, lists
from warpword.model.language.acceptor import DIGITS, Table
from warpword.model.language.constraints import Constraints, Phrases
from warpword.model.language.pattern import compile_pattern
from warpword.model.language.pronunciations import parse_pronunciation
from warpword.model.language.rules import Output
from warpword.model.language.wording import BOOLEAN, Kind, Wording

KINDS: dict[str, Kind] = {
    "digit": "digits",
    "digits": "digits",
    "word": "words",
    "words": "words",
    "card": "digits",
    "expiry": "expiry",
    "date": "date",
    "boolean": "boolean",
}
BASES = tuple(KINDS)
ON_DIGITS = {"length", "min_length", "max_length", "pattern", "values", "luhn"}
ISSUERS = {  # their first digits and their lengths
    "Visa": r"4\d{12}(\d{3}(\d{3})?)?",
    "Mastercard": r"(5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}",
    "American Express": r"3[47]\d{13}",
    "Diners Club": r"3(0[0-59]|[689]\d)\d{11,16}",
    "JCB": r"35(2[89]|[3-8]\d)\d{12,15}",
    "Discover, UnionPay and RuPay": r"(6[0245]|8[12])\d{14,17}",
    "Maestro": r"(5[06-8]|6[37])\d{10,17}",
    "Mir": r"220[0-4]\d{12,15}",
}
MAX_PAIR_COST = 50
MAX_PHRASES, MAX_PHRASE_CHARACTERS = 2000, 200
SMALL_LIST_ITEMS = 200

Objection = Literal["too_short", "too_long", "checksum", "not_allowed"]
_LUHN = acceptor.luhn()
_PASSES_LUHN = _LUHN.sparse()


class Grammar:
    """A compiled grammar: a base, and constraints that must all hold.

    `pairs` gives costs in nats for one digit after another: `{"12": 2.3}` makes "two" after "one"
    a tenth as likely as it otherwise is. `pronunciations` spells typed words in ARPAbet phones.
    """

    def __init__(
        self,
        base: str = "digits",
        *,
        pairs: Mapping[str, float] | None = None,
        pronunciations: Mapping[str, str | Sequence[str]] | None = None,
        **constraints: Any,
    ) -> None:
        if base not in BASES:
            raise GrammarError(
                f"no such grammar: use {', '.join(BASES)} or a loaded grammar's name",
                "unknown_grammar",
            )
        given = Constraints.of(**constraints)
        self.base, self.wording = base, _wording(base, given, pronunciations or {})
        self.one_word = base in ("digit", "word") and not given.choices
        self.has_check_digit = given.luhn or base == "card"
        self.has_fixed_length = bool(given.length or given.values)
        shape = _shape(base, given)
        checked = acceptor.intersect(shape, _LUHN) if self.has_check_digit else shape
        if given.values is None:
            self.acceptor = checked.sparse()
            self._shape = shape.sparse() if self.has_check_digit else self.acceptor
        else:
            self.acceptor = lists.prefix_tree(lists.digit_strings(given.values), checked)
            self._shape = self.acceptor
        self.pairs = _pair_costs(pairs) if pairs else None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Grammar:
        """A `.json` file of this class's arguments, or any other with one allowed value a line."""
        from warpword.model.language.grammar_files import load_grammar  # it imports this module

        return load_grammar(path)

    def digits(self, output: Output) -> str:
        """An output as a string of digits, if that is what it is."""
        is_number = self.wording.kind in ("digits", "words") and all(t in DIGITS for t in output)
        return "".join(output) if is_number else ""

    def value(self, output: Output) -> str:
        """What an output means to the application; empty for a date that does not exist."""
        kind = self.wording.kind
        if kind in ("date", "expiry"):
            return (dates.date_value if kind == "date" else dates.expiry_value)(output)
        return output[0] if kind == "boolean" else self.digits(output) or " ".join(output)

    def allows(self, digits: str) -> bool:
        return not self.objection(tuple(digits))

    def objection(self, output: Output) -> Objection | None:
        """The rule that an output breaks, if any."""
        node, taken = self._shape.walk(output)
        if taken < len(output):
            return "too_long" if self._shape.is_closed(node) else "not_allowed"
        if self._shape.to_go[node]:
            return "too_short"
        if self.has_check_digit and not _PASSES_LUHN.accepts(output):
            return "checksum"
        return None if self.wording.kind == "digits" or self.value(output) else "not_allowed"


def _wording(
    base: str, given: Constraints, pronunciations: Mapping[str, str | Sequence[str]]
) -> Wording:
    kind, choices = KINDS[base], given.choices
    if choices is not None:
        if base not in ("digits", "word", "words"):
            raise GrammarError(f"the {base} grammar takes no choices")
        _check_choices(choices)
        kind = "words" if base == "words" else "choices"
    if kind not in ("digits", "words") and (named := ON_DIGITS & set(given.constraints())):
        raise GrammarError(f"{min(named)} is for digits, and does not apply to {kind}")
    if given.date_order and kind != "date":
        raise GrammarError("date_order applies to the date grammar alone")
    spelled = tuple(
        (
            word.casefold(),
            tuple(map(parse_pronunciation, [ways] if isinstance(ways, str) else ways)),
        )
        for word, ways in pronunciations.items()
    )
    choices = BOOLEAN if kind == "boolean" else choices or ()
    return Wording(kind, given.strict, choices, given.date_order, spelled, base == "digit")


def _check_choices(choices: Phrases) -> None:
    if not choices or not all(value.strip() and phrases for value, phrases in choices):
        raise GrammarError("a choice is empty, or has no phrase")
    texts = [text for value, phrases in choices for text in (value, *phrases)]
    if len(texts) - len(choices) > MAX_PHRASES or max(map(len, texts)) > MAX_PHRASE_CHARACTERS:
        problem = (
            f"choices hold at most {MAX_PHRASES} phrases of {MAX_PHRASE_CHARACTERS} characters"
        )
        raise GrammarError(problem, "grammar_too_large")


def _shape(base: str, given: Constraints) -> Table:
    """The lengths and patterns."""
    limits = (given.length, given.max_length, int(base in ("digit", "word")))
    longest = min(filter(None, limits), default=None)
    shape = acceptor.lengths(max(given.length or 1, given.min_length or 1), longest)
    for pattern in (given.pattern, "|".join(ISSUERS.values()) if base == "card" else None):
        if pattern is not None:
            shape = acceptor.intersect(shape, compile_pattern(pattern))
    return shape


def _pair_costs(pairs: Mapping[str, float]) -> np.ndarray:
    costs = np.zeros((acceptor.COLUMNS, acceptor.COLUMNS))
    for pair, cost in pairs.items():
        if not re.fullmatch("[0-9]{2}", pair) or not 0 <= cost <= MAX_PAIR_COST:
            raise GrammarError(f"pairs maps two digits to a cost from 0 to {MAX_PAIR_COST}")
        costs[int(pair[0]), int(pair[1])] = cost
    return costs


def learn_pairs(examples: Iterable[str]) -> dict[str, float]:
    """Pair costs from example numbers; the commonest successor of each digit costs nothing."""
    strings = lists.digit_strings(Constraints.of(values=examples).values or ())
    counts = Counter(a + b for example in strings for a, b in pairwise(example))
    most = {a: max(counts[a + b] for b in DIGITS) for a in DIGITS}
    return {a + b: log((most[a] + 1) / (counts[a + b] + 1)) for a in DIGITS for b in DIGITS}


_small, _large = lru_cache(64)(Grammar), lru_cache(2)(Grammar)


def cached_grammar(base: str, constraints: Constraints) -> Grammar:
    """Compile a grammar, or reuse a recent one."""
    is_large = len(constraints.values or constraints.choices or ()) > SMALL_LIST_ITEMS
    return (_large if is_large else _small)(base, **constraints.constraints())
