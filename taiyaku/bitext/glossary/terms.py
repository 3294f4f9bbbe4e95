"""The spans of Japanese sentences that can be terms."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.scripts import KANJI
from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.phrases.filters import ALPHANUMERIC, JAPANESE, SYMBOL, word_class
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
_AFTER_A_NOUN = (
    WordClass.WO,
    WordClass.GA,
    WordClass.NO,
    WordClass.TO,
    WordClass.NOUN,
    WordClass.SUFFIX,
)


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
    if kind != JAPANESE:
        return {
            SYMBOL: Shape.MARK,
            ALPHANUMERIC: Shape.FIGURE if word.isdecimal() else Shape.LATIN,
        }[kind]
    return next(
        (shape for shape, pattern in _SHAPES.items() if pattern.fullmatch(word)), Shape.OTHER
    )


def word_shapes(vocabulary: Sequence[str]) -> np.ndarray:
    return np.array(list(map(_shape, vocabulary)), np.int8)


def _numbering(shapes: np.ndarray, is_counter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words of dates, amounts and ordinals, such as 5月3日 and 第八章, and the figures of
    labels, such as 図4.
    """
    is_figure = shapes == Shape.FIGURE
    is_ordinal = shapes == Shape.ORDINAL
    can_count = is_counter | (shapes == Shape.KANJI) | (shapes == Shape.NUMERAL)
    is_number = is_figure | is_ordinal
    # MeCab gives 第二十三章 a word for each character.
    for _ in range(_LONGEST):
        is_number |= np.roll(is_number, 1) & (shapes == Shape.NUMERAL)
    is_label = (
        is_figure & np.roll((shapes >= Shape.STEM) & ~is_ordinal, 1) & ~np.roll(can_count, -1)
    )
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
    has_meaning = is_noun & (shapes > Shape.LATIN) & ~is_numbering
    # The の of 第8章の内容 joins no two terms.
    joins = (shapes == Shape.JOINER) & ~np.roll(is_numbering, 1)

    line_end = np.repeat(sentences.offsets[1:], sentences.lengths)
    runs_on = is_noun & np.roll(is_noun, -1) & (np.arange(len(is_noun)) + 1 < line_end)
    first = np.flatnonzero(is_noun & ~is_suffix)
    joiners = np.zeros(len(first), np.int8)
    meaningful = np.zeros(len(first), bool)
    found = []
    for extra in range(_LONGEST):
        last = np.minimum(first + extra, len(is_noun) - 1)
        joiners = joiners + (shapes[last] == Shape.JOINER)
        meaningful = meaningful | has_meaning[last]
        alive = (
            (first + extra < line_end[first])
            & (is_noun[last] | joins[last])
            & (joiners < 2)
            & ~is_label[last]
        )
        first, last, joiners, meaningful = (
            column[alive] for column in (first, last, joiners, meaningful)
        )
        found.append([column[can_end[last] & meaningful] for column in (first, last, joiners > 0)])
    first, last, joined = map(np.concatenate, zip(*found, strict=True))
    is_verb = after[last] == WordClass.SURU
    return Terms(
        first, last, ~runs_on[first - 1], ~runs_on[last], joined, is_verb, words.is_name[last]
    )
