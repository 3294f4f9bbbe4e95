"""Keeping the place in a user's text of what a tokeniser returns."""

import re
from collections.abc import Callable, Sequence

from taiyaku.corpora.text import compose_kana

Offsets = tuple[int, int]
"""A start and an end, in characters, as in a slice."""
_CHARACTER = re.compile("[\u3041-\u30ff\uff66-\uff9d][\u3099\u309a\uff9e\uff9f]|.", re.DOTALL)


def locate(words: Sequence[str], text: str, change: Callable[[str], str] = compose_kana) -> list[Offsets]:
    """Where each word is in `text`, if they were found after each of its characters went through `change`.

    A word that the tokeniser has rewritten gets an empty span.
    """
    characters = [(change(match[0]), match.span()) for match in _CHARACTER.finditer(text)]
    changed, spans = "".join(new for new, _ in characters), [span for new, span in characters for _ in new]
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


def change_characters(text: str, change: Callable[[str], str]) -> str:
    return _CHARACTER.sub(lambda match: change(match[0]), text)
