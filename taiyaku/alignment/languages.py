"""Which pairs a decoder that has learnt Japanese may be given."""

import re
from collections.abc import Sequence
from typing import Literal

from taiyaku.language.scripts import KANA, KANJI, is_latin

Scope = Literal["none", "japanese", "all"]
"""The pairs that a learned decoder takes. `japanese` is Japanese beside Latin script, in either order."""

# Japanese titles and names can be all kanji. Chinese gives itself away by these, or by characters not used in Japan.
_CHINESE = re.compile("[的了是，]")


def _is_japanese(text: str) -> bool:
    if KANA.search(text):
        return True
    kanji = "".join(KANJI.findall(text))
    return bool(kanji) and not _CHINESE.search(text) and b"?" not in kanji.encode("cp932", "replace")


def japanese_side(source: Sequence[str], target: Sequence[str]) -> int | None:
    """0 or 1 if that side is Japanese and the other mostly in Latin script."""
    texts = "".join(source), "".join(target)
    return next((side for side in (0, 1) if _is_japanese(texts[side]) and is_latin(texts[1 - side])), None)
