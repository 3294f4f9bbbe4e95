"""Whether two sides give the same numbers, with their signs and units, however each writes them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from taiyaku.language.parts_of_speech import tag_text

_FIGURES = r"[0-9]{1,20}(?:,[0-9]{3}(?![0-9])){0,6}(?:\.[0-9]{1,20})?"
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_SMALL, _LARGE = {"十": 10, "百": 100, "千": 1000}, {"万": 10**4, "億": 10**8, "兆": 10**12}
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "m": 10**6, "mn": 10**6}
_SCALES |= {"billion": 10**9, "bn": 10**9, "b": 10**9, "trillion": 10**12, "dozen": 12}
_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_WORDS = {word: n for n, word in enumerate(f"{_ONES} eighteen nineteen".split(), 1)}
_WORDS |= {word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}  # noqa: SIM905
_HINTS = [
    r"jan|first|\ban?\b|once|single",
    r"feb|second|twice|double|both|couple|pair",
    r"mar|third|triple",
    r"apr|fourth|quarter",
    r"may|fifth",
    r"jun|sixth|half",
    r"jul|seventh|week",
    r"aug|eighth",
    r"sep|ninth",
    r"oct|tenth|decade",
    r"nov|eleventh",
    r"dec|twelfth|noon|midnight",
]
"""What may stand in English for each number from 1."""
_UNITS = {
    **{unit: ("data", unit) for unit in ("kb", "mb", "gb", "tb")},
    **{unit: ("length", unit) for unit in ("mm", "cm", "km")},
    **{unit: ("mass", unit) for unit in ("mg", "g", "kg")},
    **dict.fromkeys(("秒", "second"), ("time", "second")),
    **dict.fromkeys(("分間", "minute"), ("time", "minute")),
    **dict.fromkeys(("時間", "hour"), ("time", "hour")),
    **dict.fromkeys(("日間", "day"), ("time", "day")),
    **dict.fromkeys(("週間", "week"), ("time", "week")),
    **dict.fromkeys(("か月", "ヶ月", "カ月", "month"), ("time", "month")),
    **dict.fromkeys(("年間", "year"), ("time", "year")),
}
_UNIT = re.compile(rf"[ -]?({'|'.join(_UNITS)})s?(?![a-z])")
_CONVERTED = re.compile(
    r"[ -]?(?:mile|mph|f[oe]{2}t|ft\b|inch|yard|pound|lb|ounce|oz\b|acre|gallon|°?f\b|degrees f|square|dollar)"
)
_MINUS = "(?<![^はがでをの、(:=])[-−▲]|マイナス|氷点下|零下"
_JAPANESE = re.compile(rf"(?P<sign>{_MINUS})?(?P<number>{_FIGURES}(?:[十百千万億兆]+(?:{_FIGURES})?)*)")
_SPELT = rf"(?:{'|'.join(sorted(_WORDS, key=len, reverse=True))})"
_ENGLISH = re.compile(
    r"(?P<sign>(?<![\w.)?-])(?<![0-9] )[-−]|minus |negative )?"
    rf"(?:(?P<figures>{_FIGURES})|\b(?P<words>{_SPELT}(?:[ -]{_SPELT})?)\b)"
    rf"(?P<scales>(?: ?(?:{'|'.join(_SCALES)})\b)*)"
)


@dataclass(frozen=True)
class Quantity:
    """It may have any of its `values` on the other side, to within its `step` of rounding.

    A `loose` one may lack its counterpart: it is part of a name, or is in a unit that a translator converts.
    """

    values: frozenset[Decimal]
    step: Decimal = Decimal(0)
    is_negative: bool = False
    unit: tuple[str, str] | None = None
    loose: bool = False
    is_year: bool = False

    def matches(self, other: "Quantity") -> bool:
        room = max(self.step, other.step) / 2
        return any(abs(a - b) <= min(room, max(a, b) / 20) for a in self.values for b in other.values)

    def contradicts(self, other: "Quantity") -> bool:
        """For two that match."""
        has_other_unit = self.unit and other.unit and self.unit != other.unit and self.unit[0] == other.unit[0]
        return bool(has_other_unit) or self.is_negative != other.is_negative


def _value(numeral: str) -> Decimal:
    """That of a numeral such as 3万5千."""
    total = group = digits = Decimal(0)
    for part in re.findall(rf"{_FIGURES}|\S", numeral):
        if part in _SMALL:
            group, digits = group + (digits or 1) * _SMALL[part], Decimal(0)
        elif part in _LARGE:
            total, group, digits = total + (group + digits or 1) * _LARGE[part], Decimal(0), Decimal(0)
        else:
            digits = Decimal(part.replace(",", ""))
    return total + group + digits


def _unit(text: str, place: int) -> tuple[str, str] | None:
    return _UNITS[found[1]] if (found := _UNIT.match(text, place)) else None


def _in_figures(text: str) -> tuple[str, set[int]]:
    """The text with figures for its number kanji, and the places of those that count nothing, as in 三条 or 一緒."""
    pieces, loose, tags = list[str](), set[int](), tag_text(text)
    for tag, following in zip(tags, [*tags[1:], None], strict=True):
        own = tag.text.translate(_KANJI_DIGITS)
        is_counted = tag.subpos == "数" and following is not None and following.subpos in ("数", "接尾") and own != "1"
        if not (pieces and (pieces[-1][-1].isdecimal() or pieces[-1][-1] in "十百千万億兆")) and own[0] in "十百千万":
            own = f"1{own}"
        if own != tag.text and not is_counted:
            loose.update(range(start := sum(map(len, pieces)), start + len(own)))
        # The tagger drops spaces, which may part two numbers.
        pieces.append(" " * bool(pieces and pieces[-1][-1].isdecimal() and tag.text[0].isdecimal()) + own)
    return "".join(pieces), loose


def _japanese(text: str) -> Iterator[Quantity]:
    text, loose = _in_figures(text)
    for match in _JAPANESE.finditer(text):
        value, before, after = (
            _value(match["number"]),
            text[max(match.start() - 2, 0) : match.start()],
            text[match.end() :][:12],
        )
        values, is_year = {value}, after.startswith("年") and not after.startswith("年間")
        values.update({"時": [value - 12, value + 12], "割": [value * 10]}.get(after[:1], []))
        values.update([value + _ERAS[before]] if before in _ERAS else [value % 100] * (is_year and value > 1000))
        if scaled := re.match(rf"[〜~-]{_FIGURES}([十百千万億兆]+)", after):
            values.add(_value(match["number"] + scaled[1]))
        zeros = len(str(int(value))) - len(str(int(value)).rstrip("0")) if value % 1 == 0 and value >= 10_000 else 0
        is_loose = match.start("number") in loose or not value
        yield Quantity(
            frozenset(values),
            Decimal(10**zeros if zeros else 0),
            bool(match["sign"]),
            _unit(text, match.end()),
            is_loose,
            is_year,
        )
    hints = (
        value for word, own in (("半", (30, 6, 50, "0.5")), ("両", [2]), ("元年", [1])) if word in text for value in own
    )
    yield Quantity(frozenset(map(Decimal, hints)), loose=True)


def _english(text: str) -> Iterator[Quantity]:
    for match in _ENGLISH.finditer(text):
        figures, scales = match["figures"] or "", match["scales"].split()
        words = re.split("[ -]", match["words"] or "")
        value = _value(figures) if figures else Decimal(sum(map(_WORDS.__getitem__, words)))
        scale = Decimal(1)
        for word in scales:
            scale *= _SCALES[word]
        values = {value * scale, *[value] * (scales == ["m"]), *(Decimal(_WORDS[word]) for word in words if words[1:])}
        if re.fullmatch(r"[0-9]{1,2}\.[0-9]{2}", figures):
            values.update(map(Decimal, figures.split(".")))
        step = scale * Decimal(10) ** -len(figures.partition(".")[2]) if scales or "." in figures else Decimal(0)
        is_loose = not value or match["words"] == "one" or bool(_CONVERTED.match(text, match.end()))
        is_year = len(figures) == 4 and figures.isdecimal() and not scales and value < 2200
        is_negative = bool(match["sign"]) or bool(re.match(r"[^.,]{0,20}below (?:zero|freez)", text[match.end() :]))
        yield Quantity(frozenset(values), step, is_negative, _unit(text, match.end()), is_loose, is_year)
    yield Quantity(frozenset(Decimal(n) for n, hint in enumerate(_HINTS, 1) if re.search(hint, text)), loose=True)


def numbers_differ(ja: str, en: str) -> bool:
    """Whether a number has another sign or unit, or each side has one that the other lacks.

    One side alone often has one, as when a translator adds a Western year. That counts only if a counter is left bare.
    """
    ja, en = (unicodedata.normalize("NFKC", text).lower() for text in (ja, en))
    sides, lone = (list(_japanese(ja)), list(_english(en))), []
    for own, others in (sides, sides[::-1]):
        partners = [[other for other in others if one.matches(other)] for one in own]
        if any(
            found and not one.loose and all(map(one.contradicts, found))
            for one, found in zip(own, partners, strict=True)
        ):
            return True
        lone.append([one for one, found in zip(own, partners, strict=True) if not found and not one.loose])
    if not lone[0]:
        return bool(lone[1] and re.search("(?:^|[はがをにの、])(?:文字|[個件円回枚歳])(?:以[上下内]|まで|です|の)", ja))
    # The year of an era that is not in the table cannot be compared with a Western one.
    return any((a.is_year and max(a.values) > 300) == b.is_year for a in lone[0] for b in lone[1])
