"""The numbers of Japanese and English text, in figures or in words."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from taiyaku.language.parts_of_speech import tag_text

_NUMERALS = re.compile(r"[\d〇零一二三四五六七八九十百千万萬億兆壱弐廿]+")
_FIGURES = r"[0-9]{1,20}(?:,[0-9]{3}(?![0-9])){0,6}(?:\.[0-9]{1,20})?"
_DIGITS = rf"(?:{_FIGURES}|[〇一二三四五六七八九]{{1,20}})"
_JAPANESE = re.compile(
    rf"(?:{_DIGITS}|[十百千])(?:(?<=[十百千]){_DIGITS}|[十百千万億兆]{_DIGITS}?){{0,12}}"
)
_SCALES = dict(hundred=2, thousand=3, million=6, mn=6, billion=9, bn=9, trillion=12)  # noqa: C408
_SCALE = "|".join(_SCALES)
_ENGLISH = re.compile(rf"({_FIGURES})((?:{_SCALE})*)")
_NOT_AFTER_NUMBER = "(?<!ty[ -])(?<!dred and )"
_SELDOM_COUNTS = "first|second|zero|hundreds|thousands|[mb]illions|seconds"
_BEFORE_PRONOUN = "no|the|this|that|which|any|every|each"
_AFTER_PRONOUN = "of|day|another|who|that|is|can|must|should|has|and|or|to|in|by|with|for|at|on"
_PRONOUN = rf"(?:{_BEFORE_PRONOUN}) one|one(?![ -][a-z])|one(?= (?:{_AFTER_PRONOUN})\b)"
_COUNTS_NOTHING = re.compile(rf"{_NOT_AFTER_NUMBER}\b(?:{_SELDOM_COUNTS}|{_PRONOUN})\b")
_CONTEXT = 24


class Number(NamedTuple):
    """A number, with some of the text `before` and `after` it.

    Attributes:
        step: What it may have been rounded to, as 1.5 million was to 100,000.
        is_sure: Whether it counts something, which the 三 of 三条 does not.
    """

    value: float
    step: float
    before: str
    after: str
    is_sure: bool


def numerals(text: str) -> str:
    """The runs of digits or number kanji, also in a word such as 一緒, with spaces between."""
    return " ".join(_NUMERALS.findall(unicodedata.normalize("NFKC", text)))


def _number(match: re.Match[str], value: float, step: float, is_sure: bool = True) -> Number:
    start, end = match.span()
    before = match.string[max(start - _CONTEXT, 0) : start]
    after = match.string[end : end + _CONTEXT]
    return Number(value, step, before.lower(), after.lower(), is_sure)


def _step(figures: str, scale: int = 1) -> float:
    """The value of the last place, or 0 for a whole number that is written in full."""
    decimals = len(figures.partition(".")[2])
    return scale * 10.0**-decimals if decimals or scale > 1 else 0


def _counting_kanji(text: str) -> set[int]:
    """Where the words start that MeCab takes for numbers."""
    places = set()
    end = 0
    for tag in tag_text(text):
        start = text.find(tag.text, end)
        end = start + len(tag.text)
        if tag.subpos == "数" or re.fullmatch("[一二三四五六七八九十]+[つ人月]", tag.text):
            places.add(start)
    return places


def japanese_numbers(text: str) -> Iterator[Number]:
    """Of text in NFKC, such as 3万5千 and 二〇二〇."""
    from kanjize import kanji2number

    text = re.sub("(?<=[0-9]) (?=[百千万億兆])|(?<=[0-9])、(?=[0-9]{3}(?![0-9]))", "", text)
    counting = _counting_kanji(text)
    for match in _JAPANESE.finditer(text):
        written = match[0].replace(",", "")
        if written.isascii():
            yield _number(match, float(written), _step(written))
            continue
        try:
            value = kanji2number(written)
        except ValueError:
            continue
        if "." in written:
            # kanjize cuts a float off, and gives 11,299 for 1.13万.
            value = round(value, -1)
        zeros = len(str(value)) - len(str(value).rstrip("0"))
        is_vague = re.search("[数何]", text[max(match.start() - 1, 0) : match.end() + 1])
        is_sure = (written[0].isascii() or match.start() in counting) and not is_vague
        yield _number(match, value, 10**zeros * (value >= 10_000), is_sure)


def _joined(match: re.Match[str]) -> str:
    return re.sub(f" (?={_SCALE})", "", match[0])


def english_numbers(text: str) -> Iterator[Number]:
    """Such as 1.5 million, two hundred and fifty, and third, but not words that seldom count."""
    from text_to_num import alpha2digit

    # text2num would part 1.5 from its million. It passes over a word joined to another or to ｘ.
    text = re.sub(rf"(?:[0-9]|and a half)(?: (?:{_SCALE})\b)+", _joined, text.lower())
    text = re.sub("(?<=[a-z])-(?=[a-z])", " ", text)
    text = _COUNTS_NOTHING.sub(r"\g<0>ｘ", text)
    text = alpha2digit(text, "en", threshold=0).replace("ｘ", "")
    text = re.sub("(?<=[0-9]) and a half", ".5", text)
    for match in _ENGLISH.finditer(text):
        figures = match[1].replace(",", "")
        scale = 10 ** sum(map(_SCALES.__getitem__, re.findall(_SCALE, match[2])))
        yield _number(match, float(figures) * scale, _step(figures, scale))
