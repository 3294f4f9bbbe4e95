"""Telling from their contents which columns hold the Japanese and the English."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from taiyaku.corpora.delimited import Cells, has_several
from taiyaku.corpora.parallel.headers import role_of
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import KANJI, is_latin, language_of
from taiyaku.language.sentences import ends_sentence

NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

_WORD = re.compile(r"(?<![0-9])[^\W\d_]|[^\W\d_]{2}")
_IDENTIFIER = r"(?=[^ ]*[0-9_])[\w:#-]+(?:\.[a-z]{2,4})?"
_ADDRESS = r"(?:\w+://|www\.)\S+|(?:[\w-]+\.)+[a-z]{2,}(?:/\S*)?"
_CREDIT = "(?:CC[- ]BY|CC0|©).*"
_NOT_PROSE = re.compile(f"{_IDENTIFIER}|{_ADDRESS}|{_CREDIT}", re.ASCII)
_HIRAGANA = re.compile("[\u3041-\u3096]")
_FUNCTION_WORDS = "the|of|and|to|is|are|was|it|you|he|she|we|this|that|for|with|not|have|my"
_ENGLISH_WORD = re.compile(rf"\b(?:{_FUNCTION_WORDS})\b", re.I)
_NAME_WEIGHTS = {"text": 1.25, "note": 0.2, "document": 0.2, "score": 0.2}
_NEARLY_AS_LIKELY = 0.9


def share(cells: Cells, *tests: Callable) -> float:
    """The share of `cells` that pass a test, summed over the `tests`."""
    return sum(bool(test(cell)) for test in tests for cell in cells) / max(len(cells), 1)


def is_prose(cell: str) -> object:
    """Words, and not a number, a date, links, an id, an address or a credit."""
    return _WORD.search(cell) and not _NOT_PROSE.fullmatch(cell)


def _is_japanese_writing(cell: str) -> object:
    return _HIRAGANA.search(cell) or (JAPANESE.search(cell) and not is_latin(cell))


def _japanese_likeness(texts: Cells) -> float:
    """Sentences come before names, which lack hiragana, and before readings, which lack kanji."""
    signs = share(texts, _HIRAGANA.search, KANJI.search, ends_sentence)
    weight = 0.1 if language_of(texts) == "chinese" else 1 + signs
    return weight * share(texts, _is_japanese_writing, JAPANESE.search)


def _english_likeness(texts: Cells) -> float:
    """English comes before other languages in Latin letters, and those before other scripts."""
    signs = share(texts, _ENGLISH_WORD.search, ends_sentence, str.isascii)
    return share(texts, is_prose) * (0.05 + share(texts, is_latin)) * (1 + signs)


class Column:
    """The name and the first cells of a column.

    Attributes:
        number: Its place, from 0.
        filled: The cells that are not empty.
        variety: Near 1 for sentences. Near 0 if it is mostly empty, or differs only in its numbers.
    """

    def __init__(self, number: int, name: str = "", *cells: str) -> None:
        self.number = number
        self.name = name.strip()
        self.role = role_of(name)
        self.cells = list(map(str.strip, cells))
        self.filled = list(filter(None, self.cells))
        wordings = {re.sub("[0-9０-９]", "", cell) for cell in self.filled}
        self.variety = len(wordings) / max(len(cells), 1)

    def __str__(self) -> str:
        return f"column {self.number + 1} ({self.name})".removesuffix(" ()")

    def likeness(self, side: str) -> float:
        measure = _japanese_likeness if side == "ja" else _english_likeness
        return measure(self.filled) * self.variety * _NAME_WEIGHTS.get(self.role or "", 1)


def columns_of(names: Cells, rows: Sequence[Cells], width: int) -> list[Column]:
    cells = zip_longest(names, *filter(has_several, rows), fillvalue="")
    return [Column(number, *next(cells, ())) for number in range(width)]


def find_sides(columns: list[Column], chosen: dict[str, int]) -> tuple[list[Column], list[Column]]:
    """The candidates for each side, best first.

    An option settles a side, and a language's name narrows the choice.
    """

    def candidates(side: str, other: Column | None = None, *_: Column) -> list[Column]:
        if side in chosen:
            return [columns[chosen[side]]]
        free = [
            column
            for column in columns
            if column is not other
            and column.number not in chosen.values()
            and (side == "ja" or column.role != "document")
        ]
        named = [column for column in free if column.role == side]
        unnamed = [column for column in free if column.role not in ("ja", "en")]
        scores = {column: column.likeness(side) for column in named or unnamed}
        least = _NEARLY_AS_LIKELY * max(scores.values(), default=0)
        likely = [column for column in scores if scores[column] >= least > 0]
        if other:
            # Of two that are as near to the other side, the one on its right comes first.
            likely.sort(key=lambda column: abs(column.number - other.number - 0.25))
        # If none looks like the language, the first text stands in, and the corpus tells the fault.
        texts = [column for column in unnamed if share(column.cells, is_prose) > 0.5]
        stand_ins = texts if len(columns) > 2 else free
        return likely or named or stand_ins[:1]

    ja = candidates("ja")
    en = candidates("en", *ja)
    return candidates("ja", *en) if len(ja) > 1 else ja, en
