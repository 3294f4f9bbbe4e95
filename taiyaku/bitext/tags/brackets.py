"""Brackets and quotation marks, which translators add round the names of buttons and titles."""

import numpy as np

_QUOTES = dict(zip("[［「『【〈《“‘«\"'", "]］」』】〉》”’»\"'", strict=True))
"""The closing mark of each quotation mark and square bracket."""
_DEPTHS = dict.fromkeys("[［「『【〈《“‘«(（{", 1) | dict.fromkeys("]］」』】〉》”’»)）}", -1)


def enclose(before: str, after: str) -> bool:
    """Whether two pieces are a pair of quotation marks or square brackets."""
    return _QUOTES.get(before) == after


def enclosed(texts: list[str], ranges: np.ndarray) -> np.ndarray:
    """`[N]` whether such a pair stands just outside each of the `ranges` `[2, N]` of pieces."""
    first, after = ranges
    closers = np.array([_QUOTES.get(text) for text in ["", *texts]])
    return closers[first] == np.array([*texts, ""])[after]


def unbalanced(texts: list[str], ranges: np.ndarray) -> np.ndarray:
    """`[N]` whether each range holds a bracket without its partner."""
    first, after = ranges
    depth = np.cumsum([_DEPTHS.get(text, 0) for text in ["", *texts]])
    # Whether more brackets have closed than opened, anywhere from one place up to another.
    closes_early = np.logical_or.accumulate(np.triu(depth < depth[:, None]), axis=1)
    return (depth[first] != depth[after]) | closes_early[first, after]


def without_brackets(texts: list[str], pieces: range) -> range:
    """`pieces` without one pair that encloses the rest."""
    words = texts[pieces.start : pieces.stop]
    if len(words) > 2 and enclose(words[0], words[-1]) and words[-1] not in words[1:-1]:
        return pieces[1:-1]
    return pieces
