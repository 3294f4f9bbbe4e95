"""Scripts, spaces and control characters."""

import re
import unicodedata

MAX_SENTENCE_CHARACTERS = 20_000
JAPANESE = re.compile("[\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f]")
_DECOMPOSED_KANA = re.compile("[\u3041-\u30ff][\u3099\u309a]")
# Both tokenisers silently drop the rest of a sentence at a NUL, and Moses at other controls.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def split_words(text: str) -> list[str]:
    """The words of tokenised text. Only the ASCII space separates: U+3000 is a word in KFTT."""
    return [word for word in text.split(" ") if word]


def compose_kana(text: str) -> str:
    """Joins か and a voicing mark, as macOS writes が. Full NFC would also change some kanji."""
    return _DECOMPOSED_KANA.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def without_controls(text: str) -> str:
    return _CONTROLS.sub(" ", text)
