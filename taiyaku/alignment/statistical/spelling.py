"""What spelling tells a statistical aligner: which words are the same, within a language and across a pair."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from taiyaku.corpora.parallel.indexed import LINK_BITS, LINK_MASK, Vocabulary


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    """The word without its case and width, and with ’ as an apostrophe: ＡＢＣ is abc."""
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'")


def shared_words(source: list[str], target: list[str]) -> list[int]:
    """Packed links between the names, numbers and placeholders that stand once on each side."""
    left, right = list(map(fold, source)), list(map(fold, target))
    return [
        left.index(word) << LINK_BITS | right.index(word)
        for word in set(left).intersection(right)
        if _is_distinctive(word) and left.count(word) == right.count(word) == 1
    ]


def _is_distinctive(word: str) -> bool:
    """Two languages in one script share short words by chance, such as `a` and `on`."""
    return any(map(str.isalnum, word)) and (len(word) > 2 or not word.isalpha())


def with_shared(links: list[int], shared: list[int]) -> list[int]:
    """Packed `links`, in which the `shared` ones that were missing replace others of their words."""
    if not (missing := [link for link in shared if link not in links]):
        return links
    sources, targets = {link >> LINK_BITS for link in missing}, {link & LINK_MASK for link in missing}
    kept = [link for link in links if link >> LINK_BITS not in sources and link & LINK_MASK not in targets]
    return sorted(kept + missing)


def folded(words: list[str], spell: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """Each word's new number, and the new word list, once each word has gone through `spell`."""
    vocabulary = Vocabulary()
    return np.array(vocabulary.numbers(map(spell, words)), np.int32), list(vocabulary)
