"""The paper's symbol filter: a Japanese phrase has no symbol, and more than letters and digits."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from taiyaku.phrases.arrays import count_in

SYMBOL, ALPHANUMERIC, JAPANESE = range(3)


def word_class(word: str) -> int:
    """SYMBOL if it holds punctuation, a symbol or a space; ALPHANUMERIC if Latin or digits."""
    if any(unicodedata.category(character)[0] in "PSZC" for character in word):
        return SYMBOL
    plain = (c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    is_latin = all(c.isdecimal() or unicodedata.name(c, "").startswith("LATIN") for c in plain)
    return ALPHANUMERIC if is_latin else JAPANESE


def word_classes(words: Sequence[str]) -> np.ndarray:
    return np.array(list(map(word_class, words)), np.int8)


def passes_symbol_filter(classes: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For each phrase from word `first` to word `last`, given the words' `classes`."""
    has_symbol = count_in(classes == SYMBOL, first, last) > 0
    return (count_in(classes == JAPANESE, first, last) > 0) & ~has_symbol
