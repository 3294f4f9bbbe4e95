"""Brackets and quotation marks, which translators add round the names of buttons and titles."""

from collections.abc import Sequence

import numpy as np

_QUOTES = ("[]", "［］", "「」", "『』", "【】", "〈〉", "《》", "“”", "‘’", '""', "''", "«»")
_ROUND = ("()", "（）", "{}")


def enclose(before: str, after: str) -> bool:
    """Whether two pieces are a pair of quotation marks or square brackets."""
    return before + after in _QUOTES and len(before) == 1


def enclosed(texts: Sequence[str], first: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`[N]` whether such a pair stands just outside each of the ranges of pieces from `first` up to
    `after`.
    """
    opens, closes = (
        np.array(
            [
                next((n for n, pair in enumerate(_QUOTES) if text == pair[side]), -1 - side)
                for text in row
            ]
        )
        for side, row in enumerate((["", *texts], [*texts, ""]))
    )
    return opens[first] == closes[after]


def unbalanced(texts: Sequence[str], first: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`[N]` whether each range holds a bracket without its partner."""
    pairs = [pair for pair in (*_QUOTES, *_ROUND) if pair[0] != pair[1]]
    opening, closing = ({pair[side] for pair in pairs} for side in (0, 1))
    depth = np.cumsum([0, *((text in opening) - (text in closing) for text in texts)])
    # For each place, the first later one at which more brackets have closed than opened.
    drop = np.full(len(depth), len(depth))
    waiting = list[int]()
    for place, own in enumerate(depth):
        while waiting and depth[waiting[-1]] > own:
            drop[waiting.pop()] = place
        waiting.append(place)
    return (depth[first] != depth[after]) | (drop[first] <= after)


def without_brackets(texts: Sequence[str], pieces: range) -> range:
    """`pieces` without one pair that encloses the rest."""
    inner = pieces[1:-1]
    if not inner or not enclose(texts[pieces[0]], texts[pieces[-1]]):
        return pieces
    return pieces if texts[pieces[-1]] in texts[inner.start : inner.stop] else inner
