"""Which pairs a decoder that has learnt Japanese may be given."""

from collections.abc import Sequence
from typing import Literal

from taiyaku.language.scripts import is_japanese, is_latin

Scope = Literal["none", "japanese", "all"]
"""The pairs that a learned decoder takes.

`japanese` is Japanese beside Latin script, in either order.
"""


def japanese_side(
    source: Sequence[str], target: Sequence[str], among_chinese: bool = False
) -> int | None:
    """0 or 1 if that side is Japanese, and the other is mostly Latin script or has no letters."""
    texts = "".join(source), "".join(target)
    for side, other in enumerate(texts[::-1]):
        has_no_letters = not any(map(str.isalpha, other))
        if is_japanese(texts[side], among_chinese) and (has_no_letters or is_latin(other)):
            return side
    return None
