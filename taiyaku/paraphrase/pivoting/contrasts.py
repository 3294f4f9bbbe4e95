"""Kanji that turn a word round, as JUMAN's antonyms show them: 高い and 安い tell that 円高 is not 円安."""

import sys

import numpy as np

FIRST_KANJI = ord("㐀")


def differing_kanji(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For the traits of two phrases: a number for the two kanji that alone tell them apart, or else 0."""
    differs = a["characters"] != b["characters"]
    own, other = ((side["characters"] * differs).sum(1, dtype=np.int64) for side in (a, b))
    low, high = np.minimum(own, other), np.maximum(own, other)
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
