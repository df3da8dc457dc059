"""Split a transcript, as people type it, into words."""

import re

from warpword.model.inventory import ENGLISH_DIGITS

PUNCTUATION = ".,;:!?\"'()"


def split_words(text: str) -> tuple[str, ...]:
    """A numeral gives one word for each of its digits, so "007" stays three."""
    words: list[str] = []
    for token in text.split():
        token = token.strip(PUNCTUATION)
        if re.fullmatch(r"[\d-]+", token):
            words += (str(int(digit)) for digit in token if digit != "-")
        elif token:
            words.append(token.lower() if token.lower() in ENGLISH_DIGITS else token)
    return tuple(words)
