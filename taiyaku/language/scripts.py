"""Telling from its characters how a text must be split into words."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from taiyaku.language.characters import JAPANESE

Language = Literal["japanese", "chinese", "unspaced", "spaced"]
"""`unspaced` is Thai, Lao, Tibetan, Burmese or Khmer.

`spaced` is any language with spaces between its words.
"""

KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
KANJI = re.compile("[\u3400-\u9fff]")
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff]")
_ASCII_LETTER = re.compile("[A-Za-z]")
_ONLY_CHINESE = re.compile("[們這嗎很沒]|没有")
# Japanese headings have these too, as in 歴史的背景, so they count only in a sentence.
_OFTEN_CHINESE = re.compile(
    "(?<!目)的|(?<![終完修満])了|是(?![非正])|^[我他]|(?<![存現所滞不健実点])在(?![位住任籍庫])"
)
_SENTENCE_MARK = re.compile("[。，！？]")


def is_latin(text: str) -> bool:
    return 2 * len(_ASCII_LETTER.findall(text)) > sum(map(str.isalpha, text))


def _is_used_in_japan(kanji: str) -> bool:
    """Windows has the 髙 of names, and JIS X 0213 has 鷗."""
    return any(kanji.encode(encoding, "ignore") for encoding in ("cp932", "shift_jis_2004"))


def _is_used_in_china(kanji: str) -> bool:
    return any(kanji.encode(encoding, "ignore") for encoding in ("gb2312", "big5"))


def _looks_chinese(text: str) -> bool:
    """Japanese titles and names can be all kanji, so Chinese must show its own characters or
    function words.
    """
    kanji = "" if KANA.search(text) else "".join(KANJI.findall(text))
    if not kanji:
        return False
    foreign = not all(map(_is_used_in_japan, set(kanji))) or _ONLY_CHINESE.search(text)
    return bool(foreign or (_OFTEN_CHINESE.search(text) and _SENTENCE_MARK.search(text)))


def language_of(texts: Sequence[str]) -> Language:
    """The language of one side of a corpus, from some of its sentences."""
    if 2 * sum(bool(UNSPACED.search(text)) for text in texts) > len(texts):
        return "unspaced"
    written = [text for text in texts if JAPANESE.search(text)]
    if not written:
        return "spaced"
    chinese = sum(map(_looks_chinese, written))
    return (
        "chinese"
        if 4 * chinese > len(written) and chinese > sum(bool(KANA.search(t)) for t in written)
        else "japanese"
    )


def has_chinese_side(pairs: Iterable[Sequence[Sequence[str]]]) -> bool:
    """Whether either side of a corpus is Chinese, from some of its pairs of texts or of word lists."""
    return any(
        language_of(["".join(words) for words in side]) == "chinese"
        for side in zip(*pairs, strict=True)
    )


def is_japanese(text: str, among_chinese: bool) -> bool:
    """Kana tells, as do the signs of Chinese and Japan's own forms, such as 歴. Other kanji follow
    their corpus.
    """
    if KANA.search(text) or not (kanji := KANJI.findall(text)):
        return bool(KANA.search(text))
    return not _looks_chinese(text) and not (among_chinese and all(map(_is_used_in_china, kanji)))


def is_japanese_side(text: str, other: Sequence[str]) -> bool:
    """English may quote a little Japanese, and Japanese may be mostly Latin letters: the other side
    decides.
    """
    own, theirs = (len(JAPANESE.findall("".join(side))) for side in (text, other))
    return own > theirs or (own > 0 and not is_latin(text))
