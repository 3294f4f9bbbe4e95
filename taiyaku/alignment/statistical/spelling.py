"""What spelling tells a statistical aligner: which words are the same, on one side or on both."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from taiyaku.corpora.parallel.indexed import LINK_BITS, LINK_MASK, Ragged, Vocabulary


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    """The word without its case and width, and with ’ as an apostrophe: ＡＢＣ is abc."""
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'")


def folded(words: list[str], spell: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """Each word's new number, and the new word list, once each word has gone through `spell`."""
    vocabulary = Vocabulary()
    return np.array(vocabulary.numbers(map(spell, words)), np.int32), list(vocabulary)


def _is_distinctive(word: str) -> bool:
    """Two languages in one script share short words by chance, such as `a` and `on`."""
    return any(map(str.isalnum, word)) and (len(word) > 2 or not word.isalpha())


def _once_on_each_side(source: Sequence, target: Sequence) -> list[int]:
    return [
        source.index(word) << LINK_BITS | target.index(word)
        for word in set(source).intersection(target)
        if source.count(word) == target.count(word) == 1
    ]


def shared_words(source: list[str], target: list[str]) -> list[int]:
    """Packed links between the names, numbers and placeholders that stand once on each side."""
    spelled = list(map(fold, source))
    links = _once_on_each_side(spelled, list(map(fold, target)))
    return [link for link in links if _is_distinctive(spelled[link >> LINK_BITS])]


def twins(source: list[str], target: list[str]) -> np.ndarray:
    """Of two folded word lists: each source word's place in `target` if it may be shared, or -1."""
    places = {word: n for n, word in enumerate(target)}
    return np.array([places.get(word, -1) if _is_distinctive(word) else -1 for word in source], int)


def shared_numbers(source: Ragged, target: Ragged, twin: np.ndarray) -> Ragged:
    """The `shared_words` of each pair of numbered sentences."""
    twinned = Ragged(twin[source.values], source.offsets)
    return Ragged.of(map(_once_on_each_side, twinned.lists(), target.lists()))


def with_shared(links: list[int], shared: list[int]) -> list[int]:
    """Packed `links`, in which each missing `shared` one replaces the others of its two words."""
    for new in shared:
        if new not in links:
            others = [
                link
                for link in links
                if link >> LINK_BITS != new >> LINK_BITS and link & LINK_MASK != new & LINK_MASK
            ]
            links = sorted([*others, new])
    return links
