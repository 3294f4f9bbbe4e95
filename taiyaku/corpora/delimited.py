"""Rows of cells from TSV and CSV text."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from taiyaku.errors import TaiyakuError

Row = tuple[int, list[str]]
"""A row's first line number, from 1, and its cells."""

HEAD_ROWS = 200
_FORMULA = re.compile(r"[=+\-@'\t\r]|[0-9.,:/%eE+-]+$")


def _delimiter(head: list[str], suffix: str) -> str:
    """The separator that gives the most rows one width above 1. A tie goes to what the suffix suggests."""
    if suffix != ".csv" and 2 * sum("\t" in line for line in head) >= len(head):
        return "\t"

    def agreement(delimiter: str) -> int:
        widths = Counter(len(next(csv.reader([line[:10_000]], delimiter=delimiter))) for line in head)
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max(",\t;" if suffix == ".csv" else "\t,;", key=agreement)


def read_rows(lines: Iterable[str], name: object, suffix: str) -> Iterator[Row]:
    """Rows, whatever the separator. Between tabs a quote is text, unless every cell is quoted."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_ROWS))
    filled = [line.replace("\r", " ") for line in head if line.strip()]
    delimiter = _delimiter(filled, suffix)
    if delimiter == "\t" and not all(line[0] == line[-1] == '"' and '"\t"' in line for line in filled):
        for number, line in enumerate(chain(head, lines), 1):
            yield number, line.split("\t")
        return
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in chain(head, lines)),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise TaiyakuError(
            f'{name}, line {number}: not valid CSV ({error}). Close the quote, and write a " in a cell as "". '
            "A tab-separated file needs no quoting."
        ) from None


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula, a number or a date."""
    return f"'{cell}" if _FORMULA.match(unicodedata.normalize("NFKC", cell)) else cell
