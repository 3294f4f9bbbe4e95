"""What the traits of two headwords show to be no paraphrase. Each function takes arrays of them."""

import numpy as np

from taiyaku.language.meanings import NEGATIVE_PREFIXES
from taiyaku.language.word_kinds import Role

FIRST_KANJI = ord("㐀")
# As a word's first kanji, each of these ends or prevents what the second names: 禁煙, 解約, 廃刊.
_UNDOING = list(map(ord, "休停免失廃断欠止消減禁絶脱解防除離"))
# Beside one of those, these only say the same again: 停止, 消滅, 解散.
_ENDING = [*_UNDOING, *map(ord, "退去出落散滅棄撤破閉辞"), *map(ord, NEGATIVE_PREFIXES)]


def _differing_kanji(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A number for the two kanji that alone tell two phrases apart, or else 0."""
    differs = a["characters"] != b["characters"]
    low, high = np.sort([(side["characters"] * differs).sum(1) for side in (a, b)], axis=0)
    is_one = (differs.sum(1) == 1) & (a["length"] == b["length"]) & (low >= FIRST_KANJI)
    return is_one * (low << 32 | high)


def contrasting_kanji(traits: np.ndarray) -> np.ndarray:
    """Those of the antonyms among these headwords: 高い and 安い tell that 円高 is not 円安."""
    known = traits[traits["word"] != 0]
    places = {word: place for place, word in enumerate(known["word"].tolist())}
    has_opposite, slot = np.nonzero(np.isin(known["opposites"], known["word"]))
    opposite = list(map(places.__getitem__, known["opposites"][has_opposite, slot]))
    return np.setdiff1d(_differing_kanji(known[has_opposite], known[opposite]), 0)


def _is_opposite(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a["word"] != 0) & (a["word"] == b["opposites"].T).any(0)


def contradict(a: np.ndarray, b: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Whether they hold different numbers, or are antonyms, or are a verb and its transitive."""
    other_numbers = (a["numbers"] != b["numbers"]) & (a["numbers"] != 0) & (b["numbers"] != 0)
    is_contrast = np.isin(_differing_kanji(a, b), contrasts)
    return other_numbers | is_contrast | _is_opposite(a, b) | _is_opposite(b, a)


def undoes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether the first ends what the second names, as 禁煙 does 喫煙."""
    first, second = a["characters"].T[:2]
    is_undoing = np.isin(first, _UNDOING) & (second >= FIRST_KANJI) & ~np.isin(second, _ENDING)
    ends_too = np.isin(b["characters"], _ENDING).any(1)
    return is_undoing & (second == b["characters"].T).any(0) & ~ends_too


def is_word_and_adverb(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As 完全 and 完全に, which share their pivots because one sighting counts for both."""
    same_stem = (a["characters"] == b["characters"]).all(1) & (a["length"] == b["length"])
    return same_stem & ((a["role"] == Role.ADVERB) | (b["role"] == Role.ADVERB))
