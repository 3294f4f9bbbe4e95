"""What spelling tells a statistical aligner: which words are the same, within a language and across
a pair.
"""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from taiyaku.corpora.parallel.indexed import LINK_BITS, LINK_MASK, Ragged, Vocabulary


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    """The word without its case and width, and with ’ as an apostrophe: ＡＢＣ is abc."""
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'")


def shared_words(source: list[str], target: list[str]) -> list[int]:
    """Packed links between the names, numbers and placeholders that stand once on each side."""
    left = list(map(fold, source))
    right = list(map(fold, target))
    return [
        left.index(word) << LINK_BITS | right.index(word)
        for word in set(left).intersection(right)
        if _is_distinctive(word) and left.count(word) == right.count(word) == 1
    ]


def twins(source: list[str], target: list[str]) -> np.ndarray:
    """Of two folded word lists: the place in `target` of each word of `source` that may be shared,
    or -1.
    """
    places = {word: n for n, word in enumerate(target)}
    return np.array(
        [places.get(word, -1) if _is_distinctive(word) else -1 for word in source], np.int32
    )


def shared_numbers(source: Ragged, target: Ragged, twin: np.ndarray) -> Ragged:
    """The `shared_words` of each pair of numbered sentences."""
    keys = []
    places = []
    for side, words in ((source, twin[source.values]), (target, target.values)):
        sentences = np.repeat(np.arange(len(side.lengths)), side.lengths)
        wanted = np.flatnonzero(np.isin(words, twin[source.values]) & (words >= 0))
        own, firsts, counts = np.unique(
            sentences[wanted] << 32 | words[wanted], return_index=True, return_counts=True
        )
        keys.append(own[counts == 1])
        places.append(wanted[firsts[counts == 1]] - side.offsets[keys[-1] >> 32])
    both, left, right = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    lengths = np.bincount(both >> 32, minlength=len(source.lengths))
    return Ragged.with_lengths(places[0][left] << LINK_BITS | places[1][right], lengths)


def _is_distinctive(word: str) -> bool:
    """Two languages in one script share short words by chance, such as `a` and `on`."""
    return any(map(str.isalnum, word)) and (len(word) > 2 or not word.isalpha())


def with_shared(links: list[int], shared: list[int]) -> list[int]:
    """Packed `links`, in which the `shared` ones that were missing replace others of their words."""
    if not (missing := [link for link in shared if link not in links]):
        return links
    sources = {link >> LINK_BITS for link in missing}
    targets = {link & LINK_MASK for link in missing}
    kept = [
        link
        for link in links
        if link >> LINK_BITS not in sources and link & LINK_MASK not in targets
    ]
    return sorted(kept + missing)


def folded(words: list[str], spell: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """Each word's new number, and the new word list, once each word has gone through `spell`."""
    vocabulary = Vocabulary()
    return np.array(vocabulary.numbers(map(spell, words)), np.int32), list(vocabulary)
