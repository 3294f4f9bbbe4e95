"""Japan's calendar was lunar until 1873, and translators convert its dates: 5月20日 is July 8.

In both texts here, a month is a number with 月.
"""

import re
from itertools import product

from taiyaku.language.numerals import japanese_numbers

_NUMERAL = "[0-9一二三四五六七八九十]{1,3}"
_DATE = re.compile(f"({_NUMERAL}|正)月(?: ?({_NUMERAL})(?![0-9]))?")
_YEAR_AFTER_DATE = re.compile("月(?:[ ,]*[0-9]{1,2})?[ ,]+([0-9]{3,4})(?![0-9])")
_YEAR = re.compile("(?<![0-9])([0-9]{3,4})年")
_FIRST_SOLAR_YEAR = 1873
# Eras since then, days of the week, times, plans, and the polite style of notices and speech.
_MODERN = re.compile(
    r"大正|昭和|平成|令和|曜|\([月火水木金土日]\)|[0-9][時:]|予定|[でま](す|した)|ください"
)
# Days from a lunar date to the solar one. A leap month, 閏, bears the number of the one before.
_LEAST_SHIFT = 10
_MOST_SHIFT = 62
_MONTH = 30.4


def _dates(text: str) -> list[tuple[float, float]]:
    """Each month and day. A date without a day is in the middle of its month."""
    return [(_value(month, 1), _value(day, 15)) for month, day in _DATE.findall(text)]


def _value(numeral: str, default: float) -> float:
    return next((number.value for number in japanese_numbers(numeral)), default)


def without_converted_dates(ja: str, en: str) -> tuple[str, str]:
    """If one date is converted, all go, and a new year in English is put back.

    A slip changes the month or the day. So where nothing says that the text is old, both must move.
    """
    lunar_years = set(map(int, _YEAR.findall(ja)))
    years = lunar_years.union(map(int, _YEAR_AFTER_DATE.findall(en)))
    is_old = "旧暦" in ja or any(year < _FIRST_SOLAR_YEAR for year in years)
    if not is_old and (years or _MODERN.search(ja)):
        return ja, en
    most = _MOST_SHIFT + _MONTH * ("閏" in ja)
    for (month, day), (solar_month, solar_day) in product(_dates(ja), _dates(en)):
        shift = (solar_month - month) % 12 * _MONTH + solar_day - day
        have_both_moved = month != solar_month and day != solar_day
        if _LEAST_SHIFT <= shift <= most and (is_old or have_both_moved):
            if solar_month < month:
                for year in lunar_years:
                    if year + 1 not in lunar_years:
                        en = en.replace(str(year + 1), str(year))
            return _DATE.sub(" ", ja), _DATE.sub(" ", en)
    return ja, en
