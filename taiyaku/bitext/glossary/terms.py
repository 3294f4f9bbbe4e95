"""The spans of Japanese sentences that can be terms."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.scripts import KANJI
from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.phrases.filters import ALPHANUMERIC, SYMBOL, word_class
from taiyaku.phrases.grammar import Words, neighbours

_LONGEST = 7
Shape = IntEnum(
    "Shape", "MARK JOINER FIGURE LATIN HIRAGANA STEM OTHER KANJI NUMERAL ORDINAL NOUN", start=0
)
"""What a word's characters say of it.

A `STEM` ends as 焼き does, a `KANJI` is one, and a `NOUN` has no hiragana.
"""
_SHAPES = {
    Shape.HIRAGANA: re.compile("[ぁ-ゖー]+"),
    Shape.STEM: re.compile(".+[いきぎしちびみりえけげせてねべめれ]"),
    Shape.NUMERAL: re.compile("[〇一二三四五六七八九十百千]+"),
    Shape.ORDINAL: re.compile("第[一二三四五六七八九十]*"),
    Shape.KANJI: KANJI,
    Shape.NOUN: re.compile("[^ぁ-ゖ]+"),
}
_AFTER_A_NOUN = [WordClass[name] for name in ("WO", "GA", "NO", "TO", "NOUN", "SUFFIX")]


class Terms(NamedTuple):
    """The words from `first` to `last` of each term.

    Attributes:
        opens: Whether no compound runs on before it.
        closes: The same after it.
        joined: Whether it holds の or ・.
        is_verb: Whether it is used as a verb, with する.
        is_name: Whether it ends in a proper noun.
    """

    first: np.ndarray
    last: np.ndarray
    opens: np.ndarray
    closes: np.ndarray
    joined: np.ndarray
    is_verb: np.ndarray
    is_name: np.ndarray


def _shape(word: str) -> Shape:
    if word in ("の", "・"):
        return Shape.JOINER
    kind = word_class(word.replace("・", "") or word)
    if kind == SYMBOL:
        return Shape.MARK
    if kind == ALPHANUMERIC:
        return Shape.FIGURE if word.isdecimal() else Shape.LATIN
    shapes = (shape for shape, pattern in _SHAPES.items() if pattern.fullmatch(word))
    return next(shapes, Shape.OTHER)


def word_shapes(vocabulary: Sequence[str]) -> np.ndarray:
    return np.array(list(map(_shape, vocabulary)), np.int8)


def _numbering(shapes: np.ndarray, is_counter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words of dates, amounts and ordinals, as 第八章, and the figures of labels, as 図4."""
    is_figure = shapes == Shape.FIGURE
    is_ordinal = shapes == Shape.ORDINAL
    can_count = is_counter | (shapes == Shape.KANJI)
    is_number = is_figure | is_ordinal
    # MeCab gives 第二十三章 a word for each character.
    for _ in range(_LONGEST):
        is_number |= np.roll(is_number, 1) & (shapes == Shape.NUMERAL)
    follows_a_word = np.roll((shapes >= Shape.STEM) & ~is_ordinal, 1)
    is_label = is_figure & follows_a_word & ~np.roll(can_count, -1)
    return is_number | (np.roll(is_number, 1) & can_count), is_label


def find_terms(sentences: Ragged, words: Words, shapes: np.ndarray) -> Terms:
    """Compound nouns and their parts, and two of those that の or ・ joins.

    `shapes` has one for each word.
    """
    after = neighbours(words, sentences)[1]
    # The tagger takes many names and old words for other parts of speech.
    is_noun = np.isin(words.role, (Role.PREFIX, Role.NOUN)) | (shapes >= Shape.KANJI)
    is_noun |= (shapes == Shape.STEM) & (words.role == Role.VERB) & np.isin(after, _AFTER_A_NOUN)
    is_noun &= (shapes > Shape.JOINER) & ~words.is_pronoun
    is_suffix = words.is_bound & (shapes < Shape.KANJI)
    is_numbering, is_label = _numbering(shapes, is_noun & words.is_bound)
    can_end = is_noun & ~is_numbering & ((words.role != Role.PREFIX) | (shapes >= Shape.KANJI))
    has_meaning = is_noun & (shapes > Shape.LATIN)
    # The の of 第8章の内容 joins no two terms.
    joins = (shapes == Shape.JOINER) & ~np.roll(is_numbering, 1)

    line_end = np.repeat(sentences.offsets[1:], sentences.lengths)
    runs_on = is_noun & np.roll(is_noun, -1) & (np.arange(len(is_noun)) + 1 < line_end)
    # `[LONGEST, F]`: each word that can begin a term, and the words after it.
    starts = np.flatnonzero(is_noun & ~is_suffix)
    runs = starts + np.arange(_LONGEST)[:, None]
    is_in_line = runs < line_end[starts]
    runs *= is_in_line
    joiners = joins[runs].cumsum(0)
    goes_on = is_in_line & ((is_noun | joins) & ~is_label)[runs] & (joiners < 2)
    is_term = goes_on.cumprod(0, bool) & can_end[runs] & has_meaning[runs].cumsum(0, bool)
    first = starts[is_term.nonzero()[1]]
    last = runs[is_term]
    return Terms(
        first,
        last,
        opens=~runs_on[first - 1],
        closes=~runs_on[last],
        joined=joiners[is_term] > 0,
        is_verb=after[last] == WordClass.SURU,
        is_name=words.is_name[last],
    )
