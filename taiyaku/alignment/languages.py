"""Which pairs a decoder that has learnt Japanese may be given."""

import re
from collections.abc import Sequence
from typing import Literal

Scope = Literal["none", "japanese", "all"]
"""The pairs that a learned decoder takes. `japanese` is Japanese beside Latin script, in either order."""

_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_KANJI = re.compile("[\u3400-\u9fff]")
_ASCII_LETTER = re.compile("[A-Za-z]")
# Japanese titles and names can be all kanji. Chinese gives itself away by these, or by characters not used in Japan.
_CHINESE = re.compile("[的了是，]")


def _is_japanese(text: str) -> bool:
    if _KANA.search(text):
        return True
    kanji = "".join(_KANJI.findall(text))
    return bool(kanji) and not _CHINESE.search(text) and b"?" not in kanji.encode("cp932", "replace")


def is_latin(text: str) -> bool:
    return 2 * len(_ASCII_LETTER.findall(text)) > sum(map(str.isalpha, text))


def japanese_side(source: Sequence[str], target: Sequence[str]) -> int | None:
    """0 or 1 if that side is Japanese and the other mostly in Latin script."""
    texts = "".join(source), "".join(target)
    return next((side for side in (0, 1) if _is_japanese(texts[side]) and is_latin(texts[1 - side])), None)
