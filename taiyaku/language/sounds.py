"""Telling whether two phrases are read alike."""

import unicodedata

from taiyaku.language.parts_of_speech import tag_text

# Hiragana becomes katakana, and the spellings of one sound in loanwords become one.
_ONE_SPELLING = {code: code + 0x60 for code in range(0x3041, 0x3097)} | str.maketrans(
    "ァィゥェォヂヅヴヰヱ", "アイウエオジズブイエ", "ー・"
)


def folded(reading: str) -> str:
    return unicodedata.normalize("NFKC", reading).casefold().translate(_ONE_SPELLING)


def sound_of(phrase: str) -> str:
    """By IPADIC's readings. Spellings of one phrase share it, and so do homophones."""
    return folded("".join(tag.reading for tag in tag_text(phrase)))
