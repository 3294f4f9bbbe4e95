"""Places in a user's text: those of what a tokeniser returns, and those that are edited."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from taiyaku.language.characters import compose_kana

Offsets = tuple[int, int]
"""A start and an end, in characters, as in a slice."""
Edit = tuple[int, int, str]
"""A stretch of a text, and what takes its place."""
_KANA = map(chr, (*range(0x3041, 0x3100), *range(0xFF66, 0xFF9E)))
_MARKED = (kana + mark for kana in _KANA for mark in "\u3099\u309a\uff9e\uff9f")
_VOICED = (pair for pair in _MARKED if len(unicodedata.normalize("NFKC", pair)) == 1)
CHARACTER = re.compile("|".join([*_VOICED, "."]), re.DOTALL)
"""A kana and a voicing mark that compose count as one character."""


def edited(text: str, edits: Sequence[Edit]) -> str:
    pieces = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _search(words: Sequence[str], text: str) -> list[Offsets]:
    """A word that the tokeniser has rewritten gets an empty span."""
    offsets = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            start = end
        else:
            end = start + len(word)
        offsets.append((start, end))
    return offsets


def locate(
    words: Sequence[str], text: str, change: Callable[[str], str] = compose_kana
) -> list[Offsets]:
    """Where each word is in `text`, if it was found after each character went through `change`.

    `change` gives one character, or its input.
    """
    changed = ""
    places: list[int] = []
    for match in CHARACTER.finditer(text):
        piece = change(match[0])
        changed += piece
        places += range(match.start(), match.start() + len(piece))
    places.append(len(text))
    return [(places[start], places[end]) for start, end in _search(words, changed)]


def word_offsets(words: Sequence[str], text: str) -> list[Offsets]:
    """As `locate`, but quick where the words are just the text without its spaces."""
    joined = "".join(words)
    if joined == text:
        return list(pairwise(accumulate(map(len, words), initial=0)))
    return _search(words, text) if joined == text.replace(" ", "") else locate(words, text)
