"""What a masking rule can know of a sentence pair: its text, words, parts of speech and links."""

from typing import NamedTuple

from taiyaku.corpora.parallel.links import Link


class Word(NamedTuple):
    """A word, with the start and the stop of its subwords in its side's `ids`.

    `pos` is IPADIC's for Japanese, such as 名詞-代名詞, and the Penn Treebank's for English, such
    as PRP.
    """

    text: str
    pos: str
    start: int
    stop: int


class AnnotatedPair(NamedTuple):
    """`links` has (Japanese word, English word) numbers from 0. It is None unless the rule asks."""

    ja: str
    en: str
    ja_words: list[Word]
    en_words: list[Word]
    links: list[Link] | None = None
