"""IPADIC's parts of speech, for text and for words that are already split."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from taiyaku.language.characters import without_controls
from taiyaku.language.words import mecab

_KNOWN = r"%m\\t%f[0]\\t%f[1]\\t%f[5]\\t%f[6]\\t%f[7]\\n"
_UNKNOWN = r"%m\\t%f[0]\\t%f[1]\\t\\t%m\\t%m\\n"
_FORMAT = f'-F "{_KNOWN}" -U "{_UNKNOWN}" -E ""'


class Tag(NamedTuple):
    """`form` is the inflected form, or empty. An unknown word is its own lemma and reading."""

    text: str
    pos: str
    subpos: str
    form: str
    lemma: str
    reading: str


@lru_cache(maxsize=200_000)
def tag_of(line: str) -> Tag:
    # fugashi strips the end of its output, which takes the fields of a last word that is a space.
    return Tag(*(line + "\t" * 5).split("\t")[:6])


def tag_lines(text: str) -> list[str]:
    """A line for each word, which begins with the word. `tag_of` reads it."""
    return list(filter(None, mecab("ipadic", _FORMAT)(without_controls(text)).split("\n")))


def tag_text(text: str) -> list[Tag]:
    return list(map(tag_of, tag_lines(text)))


def tag_words(words: Sequence[str]) -> list[list[Tag]]:
    """Each word's tags in its sentence: several if IPADIC would split it, none for a control."""
    text = " ".join(words)
    starts = list(accumulate(len(word) + 1 for word in words))
    position = 0
    grouped: list[list[Tag]] = [[] for _ in words]
    for tag in tag_text(text):
        position = text.index(tag.text, position)
        grouped[bisect_right(starts, position)].append(tag)
        position += len(tag.text)
    return grouped
