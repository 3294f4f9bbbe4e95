"""Keeping the place in a user's text of what a tokeniser returns."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from taiyaku.language.characters import compose_kana

Offsets = tuple[int, int]
"""A start and an end, in characters, as in a slice."""
_KANA = map(chr, (*range(0x3041, 0x3100), *range(0xFF66, 0xFF9E)))
_VOICED = (kana + mark for kana in _KANA for mark in "\u3099\u309a\uff9e\uff9f")
# A kana and a voicing mark that compose count as one character.
_CHARACTER = re.compile(
    "|".join([*(pair for pair in _VOICED if len(unicodedata.normalize("NFKC", pair)) == 1), "."]),
    re.DOTALL,
)


def locate(
    words: Sequence[str], text: str, change: Callable[[str], str] = compose_kana
) -> list[Offsets]:
    """Where each word is in `text`, if they were found after each of its characters went through
    `change`.

    `change` gives one character, or its input. A word that the tokeniser has rewritten gets an
    empty span.
    """
    pieces: list[str] = []
    spans: list[Offsets] = []
    for match in _CHARACTER.finditer(text):
        pieces.append(change(match[0]))
        spans += (
            [match.span()] if len(pieces[-1]) == 1 else [(n, n + 1) for n in range(*match.span())]
        )
    changed = "".join(pieces)
    found: list[Offsets] = []
    position = 0
    for word in words:
        start = changed.find(word, position) if word else -1
        if start < 0:
            found.append((found[-1][1],) * 2 if found else (0, 0))
        else:
            position = start + len(word)
            found.append((spans[start][0], spans[position - 1][1]))
    return found


def word_offsets(words: Sequence[str], text: str) -> list[Offsets]:
    """`locate`, by a plain search where the words are just the text without its spaces, as they
    nearly always are.
    """
    joined = "".join(words)
    if joined == text:
        return list(pairwise(accumulate(map(len, words), initial=0)))
    if joined != text.replace(" ", ""):
        return locate(words, text)
    find = text.find
    end = 0
    return [(start := find(word, end), end := start + len(word)) for word in words]


def change_characters(text: str, change: Callable[[str], str]) -> str:
    return _CHARACTER.sub(lambda match: change(match[0]), text)
