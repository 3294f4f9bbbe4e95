"""What a masking rule can know of a sentence pair: its text, words, parts of speech and links."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from taiyaku.corpora.parallel.links import Link
from taiyaku.language.offsets import Offsets
from taiyaku.language.parts_of_speech import tag_words


class Word(NamedTuple):
    """A word, with the start and the stop of its subwords in its side's `ids`.

    `pos` is IPADIC's for Japanese, such as 名詞-代名詞, and the Penn Treebank's for English, such
    as PRP.
    """

    text: str
    pos: str
    start: int
    stop: int

    def shifted(self, subwords: int) -> "Word":
        return Word(self.text, self.pos, self.start + subwords, self.stop + subwords)


class AnnotatedPair(NamedTuple):
    """`links` has (Japanese word, English word) numbers from 0, or is None if the rule did not ask
    for them.
    """

    ja: str
    en: str
    ja_words: list[Word]
    en_words: list[Word]
    links: list[Link] | None = None

    def shifted(self, ja_subwords: int, en_subwords: int) -> "AnnotatedPair":
        """The pair as it stands after so many subwords of earlier pairs."""
        return self._replace(
            ja_words=[word.shifted(ja_subwords) for word in self.ja_words],
            en_words=[word.shifted(en_subwords) for word in self.en_words],
        )


def pairs_as_json(pairs: Sequence[AnnotatedPair]) -> str:
    return json.dumps(pairs, ensure_ascii=False, separators=(",", ":"))


def pairs_from_json(text: str) -> tuple[AnnotatedPair, ...]:
    return tuple(
        AnnotatedPair(ja, en, list(map(Word._make, ja_words)), list(map(Word._make, en_words)))
        for ja, en, ja_words, en_words, _ in json.loads(text)
    )


def japanese_parts_of_speech(words: Sequence[str]) -> list[str]:
    return [
        f"{tags[0].pos}-{tags[0].subpos}".strip("-*") if tags else "" for tags in tag_words(words)
    ]


def english_parts_of_speech(offsets: Sequence[Offsets], tokens: Any) -> list[str]:
    """spaCy cuts some words otherwise than Moses, so a word has the tag of the token in which it
    ends.
    """
    starts = [token.idx for token in tokens]
    return [tokens[bisect_left(starts, end) - 1].tag_ for _, end in offsets]


def without_spaces(text: str, spans: Iterable[Offsets]) -> list[Offsets]:
    """The spans as they would be if `text` had no white space, which tokenisers add and remove."""
    places = list(accumulate((not character.isspace() for character in text), initial=0))
    return [(places[start], places[end]) for start, end in spans]


def placed_words(
    words: Iterable[tuple[str, str, Offsets]], subword_spans: Sequence[Offsets]
) -> list[Word]:
    """Each word, given with its part of speech and its span, gets the subwords that overlap it."""
    starts = [start for start, _ in subword_spans]
    ends = [end for _, end in subword_spans]
    return [
        Word(text, pos, bisect_right(ends, start), bisect_left(starts, end))
        for text, pos, (start, end) in words
    ]
