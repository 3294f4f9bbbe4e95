"""Telling from its characters how a text must be split into words."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from taiyaku.language.characters import JAPANESE

Language = Literal["japanese", "chinese", "unspaced", "spaced"]
"""`unspaced` is Thai, Lao, Tibetan, Burmese or Khmer. `spaced` has spaces between its words."""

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
# Windows has the 髙 of names, and JIS X 0213 has 鷗.
_OF_JAPAN = "cp932", "shift_jis_2004"
_OF_CHINA = "gb2312", "big5"


def is_latin(text: str) -> bool:
    return 2 * len(_ASCII_LETTER.findall(text)) > sum(map(str.isalpha, text))


def _uses_only(text: str, encodings: Sequence[str]) -> bool:
    """Whether each of its kanji is in one of the `encodings`."""
    return all(
        any(kanji.encode(encoding, "ignore") for encoding in encodings)
        for kanji in set(KANJI.findall(text))
    )


def _looks_chinese(text: str) -> bool:
    """Japanese titles can be all kanji, so Chinese must show its characters or function words."""
    if KANA.search(text):
        return False
    has_function_word = _OFTEN_CHINESE.search(text) and _SENTENCE_MARK.search(text)
    return bool(has_function_word or _ONLY_CHINESE.search(text)) or not _uses_only(text, _OF_JAPAN)


def language_of(texts: Sequence[str]) -> Language:
    """The language of one side of a corpus, from some of its sentences."""
    if 2 * len(list(filter(UNSPACED.search, texts))) > len(texts):
        return "unspaced"
    written = list(filter(JAPANESE.search, texts))
    if not written:
        return "spaced"
    chinese = sum(map(_looks_chinese, written))
    with_kana = len(list(filter(KANA.search, written)))
    return "chinese" if chinese > max(len(written) / 4, with_kana) else "japanese"


def has_chinese_side(pairs: Iterable[Sequence[Sequence[str]]]) -> bool:
    """Whether either side of a corpus is Chinese, from some pairs of texts or of word lists."""
    sides = zip(*pairs, strict=True)
    return any(language_of(list(map("".join, side))) == "chinese" for side in sides)


def is_japanese(text: str, among_chinese: bool) -> bool:
    """Kana tells, as do Chinese words and Japan's 歴. Other kanji follow their corpus."""
    if KANA.search(text):
        return True
    if not KANJI.search(text) or _looks_chinese(text):
        return False
    return not (among_chinese and _uses_only(text, _OF_CHINA))


def is_japanese_side(text: str, other: Sequence[str]) -> bool:
    """English may quote Japanese, and Japanese may be mostly Latin, so the other side decides."""
    count = len(JAPANESE.findall(text))
    return count > len(JAPANESE.findall("".join(other))) or (count > 0 and not is_latin(text))
