"""Which spans of a sentence may be phrases."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

SYMBOL, ALPHANUMERIC, JAPANESE = range(3)


def word_class(word: str) -> int:
    """SYMBOL if the word holds punctuation, a symbol or a space; ALPHANUMERIC for Latin letters and
    digits.
    """
    if any(unicodedata.category(character)[0] in "PSZC" for character in word):
        return SYMBOL
    plain = (c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    latin = all(c.isdecimal() or unicodedata.name(c, "").startswith("LATIN") for c in plain)
    return ALPHANUMERIC if latin else JAPANESE


def word_classes(words: Sequence[str]) -> np.ndarray:
    return np.array(list(map(word_class, words)), np.int8)


@njit(cache=True, nogil=True, inline="always")
def passes_symbol_filter(words: np.ndarray, classes: np.ndarray) -> bool:
    """Whether a Japanese phrase holds no symbol, and more than letters and digits."""
    highest = SYMBOL
    for word in words:
        if classes[word] == SYMBOL:
            return False
        highest = max(highest, classes[word])
    return highest == JAPANESE


class PhraseSet(NamedTuple):
    """Multi-word phrases as a trie. Edge n, `node << 32 | word`, leads to `nodes[n]`; the root is
    0.

    With `everything`, any span is a phrase.
    """

    edges: np.ndarray
    nodes: np.ndarray
    is_phrase: np.ndarray
    everything: bool

    @classmethod
    def of(cls, phrases: Iterable[Sequence[int]] | None) -> "PhraseSet":
        children: dict[int, int] = {}
        ends = []
        for phrase in phrases or ():
            node = 0
            for word in phrase:
                node = children.setdefault(node << 32 | word, len(children) + 1)
            ends.append(node)
        edges = sorted(children)
        is_phrase = np.zeros(len(children) + 1, bool)
        is_phrase[ends] = True
        nodes = np.array([children[edge] for edge in edges], np.int64)
        return cls(np.array(edges, np.int64), nodes, is_phrase, phrases is None)


@njit(cache=True, nogil=True)
def phrase_spans(words: np.ndarray, phrases: PhraseSet, max_length: int) -> np.ndarray:
    """`[start, length - 1]`: whether that span is a single word or one of `phrases`."""
    spans = np.full((len(words), max_length), phrases.everything)
    for start in range(len(words)):
        node = 0
        for extra in range(min(max_length, len(words) - start)):
            edge = node << 32 | words[start + extra]
            found = np.searchsorted(phrases.edges, edge)
            if found == len(phrases.edges) or phrases.edges[found] != edge:
                break
            node = phrases.nodes[found]
            spans[start, extra] |= phrases.is_phrase[node]
        spans[start, 0] = True
    return spans
