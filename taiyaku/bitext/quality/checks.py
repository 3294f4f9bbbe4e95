"""Faults that links cannot show, since a wrong number or a copied word is linked as well as a right one."""

import re
import unicodedata
from decimal import Decimal

from taiyaku.language.characters import JAPANESE

_ARABIC = r"[0-9]{1,20}(?:,[0-9]{3}(?![0-9])){0,6}(?:\.[0-9]{1,20})?"
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_SMALL, _LARGE = {"十": 10, "百": 100, "千": 1000}, {"万": 10**4, "億": 10**8, "兆": 10**12}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec".split("|")  # noqa: SIM905
_NAMES = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def _value(numeral: str) -> Decimal:
    """That of a numeral such as 3万5千."""
    total = group = digits = Decimal(0)
    for part in re.findall(f"{_ARABIC}|.", numeral):
        if part in _SMALL:
            group, digits = group + (digits or 1) * _SMALL[part], Decimal(0)
        elif part in _LARGE:
            total, group, digits = total + (group + digits or 1) * _LARGE[part], Decimal(0), Decimal(0)
        else:
            digits = Decimal(part.replace(",", ""))
    return total + group + digits


def _japanese_numbers(text: str) -> list[set[Decimal]]:
    """For each number with figures, the values that it may have in English."""
    readings = []
    for match in re.finditer(f"(?:{_ARABIC})(?:[十百千万億兆]+(?:{_ARABIC})?)*", text):
        value = _value(match[0])
        unit = text[match.end() : match.end() + 1]
        readings.append({value, *({"時": [value - 12, value + 12], "割": [value * 10]}.get(unit, []))})
    return readings


def _english_numbers(text: str) -> list[set[Decimal]]:
    matches = re.finditer(f"({_ARABIC})(?: ?({'|'.join(_SCALES)}))?", text)
    return [{_value(match[1]), _value(match[1]) * _SCALES.get(match[2], 1)} for match in matches]


def numbers_differ(ja: str, en: str) -> bool:
    """Whether each side has a number in figures that the other lacks.

    One side alone often has one, as when a translator adds a Western year or spells a number out.
    """
    ja, en = unicodedata.normalize("NFKC", ja).replace(" ", ""), unicodedata.normalize("NFKC", en)
    japanese, english = _japanese_numbers(ja), _english_numbers(en)
    in_ja = set[Decimal]().union(
        *japanese, *_japanese_numbers(re.sub("(?<![0-9])十", "1十", ja.translate(_KANJI_DIGITS)))
    )
    in_en = set[Decimal]().union(*english)
    in_en.update(Decimal(n) for n, month in enumerate(_MONTHS, 1) if month in en)
    in_en.update(Decimal(n) for n, name in enumerate(_NAMES, 1) if re.search(rf"\b{name}\b", en, re.IGNORECASE))
    # The hour on the dot has minutes only in English.
    return any(not own & in_en for own in japanese) and any(not own & in_ja and any(own) for own in english)


def is_untranslated(ja: str, en: str) -> bool:
    """Whether the English is mostly Japanese, or the Japanese is mostly four or more of the English's plain words."""
    if 2 * len(JAPANESE.findall(en)) > len(re.findall("[A-Za-z]", en)):
        return True
    plain = re.compile(r"(?<![\w./:@<{-])[a-z]{2,}(?![\w/@>}=-])", re.ASCII)
    english = set(plain.findall(en))
    copied = [word for word in plain.findall(ja) if word in english]
    japanese = len(JAPANESE.findall(ja))
    return (len(copied) >= 4 and len("".join(copied)) > japanese) or (bool(copied) and not japanese)
