"""Kanji that turn a word round.

JUMAN's antonyms show some: 高い and 安い tell that 円高 is not 円安.
"""

import sys

import numpy as np

from taiyaku.language.meanings import NEGATIVE_PREFIXES

FIRST_KANJI = ord("㐀")
# As a word's first kanji, each of these ends or prevents what the second names: 禁煙, 解約, 廃刊.
_UNDOING = list(map(ord, "休停免失廃断欠止消減禁絶脱解防除離"))
# Beside one of those, these only say the same again: 停止, 消滅, 解散.
_ENDING = [*_UNDOING, *map(ord, "退去出落散滅棄撤破閉辞"), *map(ord, NEGATIVE_PREFIXES)]


def differing_kanji(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For the traits of two phrases: a number for the two kanji that alone tell them apart, or else
    0.
    """
    differs = a["characters"] != b["characters"]
    own, other = ((side["characters"] * differs).sum(1, dtype=np.int64) for side in (a, b))
    low = np.minimum(own, other)
    high = np.maximum(own, other)
    is_one = (differs.sum(1) == 1) & (a["length"] == b["length"]) & (low >= FIRST_KANJI)
    return is_one * (low * sys.maxunicode + high)


def contrasting_kanji(traits: np.ndarray) -> np.ndarray:
    """The numbers of `differing_kanji` for all the antonyms among these headwords."""
    known = traits[traits["word"] != 0]
    places = {word: place for place, word in enumerate(known["word"].tolist())}
    pairs = [
        (place, places[opposite])
        for place, opposites in enumerate(known["opposites"].tolist())
        for opposite in opposites
        if opposite in places
    ]
    numbers = differing_kanji(*known[np.array(pairs, np.int64).reshape(-1, 2).T])
    return np.unique(numbers[numbers > 0])


def undoes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For the traits of two phrases: whether the first ends what the second names, as 禁煙 does
    喫煙.
    """
    first = a["characters"][:, 0]
    second = a["characters"][:, 1]
    is_undoing = np.isin(first, _UNDOING) & (second >= FIRST_KANJI)
    is_second = b["characters"] == second[:, None]
    ends_too = np.isin(b["characters"], _ENDING) & ~is_second
    return is_undoing & ~np.isin(second, _ENDING) & is_second.any(1) & ~ends_too.any(1)
