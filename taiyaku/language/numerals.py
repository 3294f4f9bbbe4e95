"""The characters of a phrase that write numbers."""

import re
import unicodedata

_NUMERALS = re.compile(r"[\d〇零一二三四五六七八九十百千万萬億兆壱弐廿]+")


def numerals(text: str) -> str:
    """Each run of digits or number kanji, also inside a word such as 一緒, with spaces between the runs."""
    return " ".join(_NUMERALS.findall(unicodedata.normalize("NFKC", text)))
