"""Whether two sides give the same numbers, with their signs and units, however each writes them."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from taiyaku.bitext.quality.lunar import without_converted_dates
from taiyaku.corpora.segments.inline import PLACEHOLDER
from taiyaku.language.numerals import Number, english_numbers, japanese_numbers

_ALSO = [
    (re.compile(text.replace("#", "\0")), factor, term)
    for text, factor, term in (
        ("令和#", 1, 2018),
        ("平成#", 1, 1988),
        ("昭和#", 1, 1925),
        ("大正#", 1, 1911),
        ("明治#", 1, 1867),
        ("#世紀", 100, -100),
        ("#時(?!間)|#:[0-9]", 1, 12),
        ("#時(?!間)|#:[0-9]", 1, -12),
        ("# (minutes )?(to|before) [0-9]", -1, 60),
        ("([05]|quarter|minutes) (to|before) #", 1, -1),
        ("#[^0-9]{0,2}半|# [a-z]+ and a half", 1, 0.5),
        ("half (a )?#", 0.5, 0),
        ("quarter of #", 0.25, 0),
        ("more than #", 1, 1),
        ("[-−▲△]#", -1, 0),
        ("#割", 10, 0),
        ("#( dozen|ダース)", 12, 0),
        ("# ?k(?![a-z])", 1e3, 0),
        ("# ?m(?![a-z])", 1e6, 0),
        ("#b(?![a-z])", 1e9, 0),
    )
]
"""Beside this text, a number at the # may also be called by itself times a factor, plus a term."""
# Each number is compared with every other.
_MOST_NUMBERS = 200
_MONTHS = "January February March April May June July August September October November December"
_HINTS: dict[float, str] = {
    1: r"first|\bone|once|single|元年|初",
    2: "second|twice|double|both|couple|pair|両",
    3: "triple|thrice",
    4: "quarter",
    12: "dozen|noon|midnight|正午",
    15: "quarter",
    30: "half|半",
}
"""Words that may stand for a number."""
_UNITS = """
    time 0.001 ミリ秒|ms|millisecond
    time 1 秒|second|sec
    time 60 分|minute|min
    time 3600 時間|hour|hr
    time 86400 日|day
    time 604800 週|week
    time 2629800 [かヶカケヵ箇]?月|month
    time 31557600 年|歳|year
    time 315576000 decade
    time 3155760000 世紀|centur(y|ie)
    length 0.001 ミリ|mm|millimet(er|re)
    length 0.01 センチ|cm|centimet(er|re)
    length 0.0254 インチ|inche?
    length 0.3048 フィート|f[oe]{2}t|ft
    length 0.9144 ヤード|yard
    length 1 メートル|m|met(er|re)
    length 1000 キロ(?!グ|バ)|km|kilo(met(er|re))?
    length 1609 マイル|mile|mph
    mass 0.001 ミリ|mg|milligram
    mass 1 グラム|g|gram
    mass 28.35 オンス|ounce|oz
    mass 453.6 ポンド|pound|lb
    mass 1000 キロ(?!メ|バ)|kg|kilo(gram)?
    mass 1e6 トン|tonne|ton
    volume 1 ミリ|ml|cc|millilit(er|re)
    volume 1000 リットル|l|lit(er|re)
    volume 3785 ガロン|gallon
    data 1 バイト|byte
    data 1e3 キロバイト|ki?b|kilobyte
    data 1e6 メガ|mi?b|megabyte
    data 1e9 ギガ|gi?b|gigabyte
    data 1e12 テラ|ti?b|terabyte
    money 1 円|yen|¥
    money 1.5 セント|cent
    money 150 米?ドル|(us )?dollar|buck|[$]
    money 151 ユーロ|euro|€
    money 180 ポンド|pound|£
"""
"""Each unit's dimension, size and names. A rate of exchange is only a rough one."""


Unit = tuple[str, float]
"""A dimension and a size."""
_NO_UNIT: Unit = "", 1
_NAMED_UNITS = [
    (re.compile(rf"[ -]?({names})((?<![a-z])|s?(?![a-z]))"), (dimension, float(size)))
    for dimension, size, names in (line.split(maxsplit=2) for line in _UNITS.strip().splitlines())
]
# A translator converts these by rules that the table lacks.
_CONVERTED = re.compile(
    r"[ -]?([里尺寸丈間町坪畳貫匁石升]|平方|年生|°? ?f\b|degrees f|square|acre|\w\w grade)"
)
_HEDGED = re.compile(
    "(about|around|nearly|almost|over|than|some|roughly|approximately|約|およそ) ?[$]?$"
)
_MINUS = re.compile(
    "((^|[はがでをの、(:=]|[a-z,] )[-−]"  # A sign, and not the hyphen of a range or a name.
    "|マイナス|氷点下|零下|(?<![0-9] )(minus|negative) )$"
)
_BELOW_ZERO = re.compile("[^.,0-9]*below (zero|freez)")
_BARE_COUNTER = re.compile("(^|[はがをにの、])(文字|[個件円回枚歳])(以[上下内]|まで|です)")


@dataclass(frozen=True)
class Quantity:
    """On the other side it may have any of its `values`, to within a `step`, in any of its `units`.

    One that `is_loose` may lack its counterpart.
    """

    values: set[float]
    step: float = 0
    units: Sequence[Unit] = ()
    is_loose: bool = True
    is_year_of_era: bool = False

    def matches(self, other: "Quantity") -> bool:
        """Units count only if both have them."""
        units = list(product(self.units, other.units)) or [(_NO_UNIT, _NO_UNIT)]
        return any(
            _are_equal(
                a, b, size, other_size, dimension, max(self.step * size, other.step * other_size)
            )
            for (dimension, size), (other_dimension, other_size) in units
            if dimension == other_dimension
            for a, b in product(self.values, other.values)
        )


def _are_equal(
    a: float, b: float, a_size: float, b_size: float, dimension: str, step: float
) -> bool:
    """Of `a` and `b` units of these sizes. A conversion is exact only if its factor is round."""
    amounts = a * a_size, b * b_size
    if a_size != b_size:
        if a == b:
            return False
        if dimension == "money":
            return math.isclose(*amounts, rel_tol=0.7)
        if dimension == "data" or round(max(a_size / b_size, b_size / a_size), 6) % 1:
            return math.isclose(*amounts, rel_tol=0.1)
    return math.isclose(*amounts, rel_tol=0.1) and math.isclose(*amounts, abs_tol=0.51 * step)


def _values(number: Number) -> set[float]:
    """All that the other side may call it."""
    value, step, before, after, _ = number
    if _MINUS.search(before) or _BELOW_ZERO.match(after):
        return {-value}
    context = f"{before}\0{after}"
    values = {value * factor + term for text, factor, term in _ALSO if text.search(context)}
    # 1980年代 is the '80s.
    if after.startswith(("年", "s", "'s")) and value > 1000:
        values.add(value % 100)
    # 4分の1 is 25%.
    if fraction := re.match("分の([0-9]{1,9})", after):
        values.add(round(100 * int(fraction[1]) / (value or 1)))
    # Nineteen ninety-five is 1995.
    if spoken_year := re.match(r" ([0-9]{2})\b", after):
        values.add(100 * value + int(spoken_year[1]))
    # The 2 of 2〜3万 is 20,000.
    if range_end := re.match("[〜~-][0-9.,]+([百千万億兆]+)", after):
        values.update(value * scale.value for scale in japanese_numbers(f"1{range_end[1]}"))
    # 13.30 is 13:30.
    if step == 0.01 and value < 24:
        values.update(divmod(round(100 * value), 100))
    return {value, *values}


def _quantity(number: Number) -> Quantity:
    value, step, before, after, is_sure = number
    values = _values(number)
    if _HEDGED.search(before) and value >= 10:
        step = max(step, value / 5)
    names = before[-1] if before.endswith(tuple("$¥€£")) else after
    units = [unit for pattern, unit in _NAMED_UNITS if pattern.match(names)]
    is_loose = not (is_sure and value) or bool(_CONVERTED.match(after))
    return Quantity(values, step, units, is_loose, max(values) < 65 and after.startswith("年"))


def _quantities(text: str, numbers: Iterator[Number]) -> list[Quantity]:
    """A measure in two units, such as 1時間30分, also stands for its sum."""
    quantities: list[Quantity] = []
    for number in numbers:
        quantity = _quantity(number)
        is_day_of_month = number.before.rstrip().endswith("月")
        last = quantities[-1] if quantities and not is_day_of_month else quantity
        readings = zip(quantity.units, last.units, strict=False)
        for (dimension, size), (last_dimension, last_size) in readings:
            if dimension == last_dimension and size < last_size:
                total = max(last.values) * last_size + max(quantity.values) * size
                last.values.add(total / last_size)
                quantity.values.add(total / size)
        quantities.append(quantity)
    hinted = {value for value, words in _HINTS.items() if re.search(words, text.lower())}
    return [*quantities, Quantity(hinted)]


def _unmatched(quantities: list[Quantity], others: list[Quantity]) -> list[Quantity]:
    return [one for one in quantities if not (one.is_loose or any(map(one.matches, others)))]


def numbers_differ(ja: str, en: str) -> bool:
    """Whether each side has a number that the other lacks, or gives with another sign or unit.

    One side alone often has one, as when a translator adds a Western year. That counts only if a
    counter is left bare.
    """
    ja, en = (unicodedata.normalize("NFKC", PLACEHOLDER.sub(" ", text)) for text in (ja, en))
    for month, name in enumerate(_MONTHS.split(), 1):
        en = re.sub(rf"\b({name}|{name[:3]})\b(?! (I|we|you)\b)", f"{month}月", en)
    en = re.sub(r"\ban? (?=(minute|hour|day|week|month|year|decade|century)\b)", "1 ", en)
    ja, en = without_converted_dates(ja, en)
    japanese = _quantities(ja, japanese_numbers(ja))
    english = _quantities(en, english_numbers(en))
    if re.search(r"(?i)\ban?\b", en):
        english.append(Quantity({1}, units=[_NO_UNIT]))
    if max(len(japanese), len(english)) > _MOST_NUMBERS:
        return False
    only_japanese = _unmatched(japanese, english)
    only_english = _unmatched(english, japanese)
    if only_english and _BARE_COUNTER.search(ja):
        return True
    # The year of an era that is not in the table cannot be compared with a Western one.
    return any(
        not (a.is_year_of_era and max(b.values) > 300 and not b.units)
        for a, b in product(only_japanese, only_english)
    )
