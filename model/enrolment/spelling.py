"""Templates for a typed English word or phrase: the filler's phone templates, end to end."""

import re
from collections.abc import Sequence
from itertools import islice, product

import numpy as np

from warpword.model.dtw.inventory import DIGIT_WORDS
from warpword.model.enrolment.entries import ADVANCE, SKIP, STAY, Entries, Template
from warpword.model.errors import DataError, WarpwordError
from warpword.model.language.pronunciations import Pronunciation, pronunciations
from warpword.model.language.transcript import split_words

MAX_PRONUNCIATIONS = 4  # of a whole phrase
MAX_PHONES = 50  # about as many as are said in the 5 s that a recorded word may last
# The filler can spell the same phones, so a typed word needs a prior in its favour. With none, most
# right answers are refused; with much more, other words begin to be accepted.
PHONE_BONUS = 1.0
# The filler can also take a word's first or last sound from it, which leaves the bonus above
# untouched. A bonus for each frame makes the word worth keeping whole.
FRAME_BONUS = 0.3
MILD_FRAME_BONUS = 0.1  # where recordings do most of the work, and trained words could lose
BARRED = 1000.0  # the cost of a move that must not be made; a model's springs are finite


def phrase_pronunciations(phrase: str) -> list[tuple[Pronunciation, ...]]:
    """The commonest ways to say a phrase, each as the phones of its words."""
    words = split_words(re.sub("[-_]", " ", phrase.replace("\u2019", "'")))
    ways = [pronunciations(DIGIT_WORDS[int(w)] if w.isdecimal() else w) for w in words]
    if not words or not all(ways):
        unknown = words[ways.index([])] if words else phrase
        problem = f'"{unknown}" is not in the dictionary; enrol it from recordings instead'
        raise WarpwordError(problem, "unknown_word")
    if sum(len(word[0]) for word in ways) > MAX_PHONES:
        raise DataError(f"a typed phrase may have at most {MAX_PHONES} phones")
    return list(islice(product(*ways), MAX_PRONUNCIATIONS))


def _joined(words: Sequence[Sequence[Template]], pause: Template, bonus: float) -> Template:
    """One template from the phones of each word, with a pause between words that may be skipped."""
    vectors, springs = [], []
    for number, phones in enumerate(words, 1):
        for phone in phones:
            vectors.append(phone.vectors)
            springs.append(own := phone.springs.copy())
            own[-1, SKIP] = BARRED  # it would miss the start of the next phone
        if number < len(words):
            own[-1, SKIP] = own[-1, ADVANCE]
            vectors.append(pause.vectors)
            springs.append(np.array([[wait := pause.springs[0, STAY], wait, BARRED]], np.float32))
    template = Template(np.concatenate(vectors), np.concatenate(springs) - bonus)
    # Every warp leaves the first position exactly once, so that is where the prior is paid.
    template.springs[0, ADVANCE:] -= PHONE_BONUS * sum(map(len, words))
    return template


def spelled_templates(
    entries: Entries, phrase: str, pause: Template, bonus: float = FRAME_BONUS
) -> list[Template]:
    """A template for each pronunciation. `pause` is one position that fits silence."""
    if entries.model.inventory.language != "en":
        problem = "this model has no English phones to spell typed words with; enrol recordings"
        raise WarpwordError(problem, "unknown_word")
    return [
        _joined([[entries.sounds[p].templates[0] for p in word] for word in words], pause, bonus)
        for words in phrase_pronunciations(phrase)
    ]
