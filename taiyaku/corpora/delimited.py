"""Rows of cells from TSV and CSV text."""

import csv
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

from taiyaku.corpora.text import MAX_LINE_CHARACTERS
from taiyaku.errors import TaiyakuError

Row = tuple[int, list[str]]
"""A row's first line number, from 1, and its cells."""
Line = tuple[int, str]

HEAD_ROWS = 200
_FORMULA = re.compile(r"[=+\-@'\t\r]|[0-9.,:/%eE+-]+$")
_LIVE = re.compile(r"\s*(?![+-]?[0-9.]+(?:e[+-]?[0-9]+)?\Z)[=+\-@]")
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_CELL = re.compile(_QUOTED)
_TABBED_CELL = re.compile(rf"\t({_QUOTED}(?=\t|\Z)|[^\t]*)")
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
_MOST_LINES_IN_A_ROW = 100


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"')


def _needed_quotes(cell: str) -> bool:
    """Whether a quoted cell holds what only a CSV writer would have put there."""
    return '""' in cell[1:-1] or "\n" in cell or "\t" in cell


@dataclass(frozen=True)
class Dialect:
    """How a table is written.

    Commas and semicolons follow CSV's quoting. Between tabs, quotes round a cell may be a writer's or the text's own:
    `quotes` says whose the file's first rows show them to be. While that is unknown, each cell is judged alone.
    """

    delimiter: str
    width: int = 0
    quotes: Literal["writer", "text", "unknown"] = "writer"

    def rows(self, lines: Iterable[Line], name: object) -> Iterator[Row]:
        if self.delimiter != "\t":
            return self._csv_rows(lines, name)
        if self.quotes == "text":
            return ((number, line.split("\t")) for number, line in lines)
        return (
            (number, [self._cell(cell) for cell in cells] if quoted else cells)
            for number, cells, quoted in _tabbed_rows(lines, self.width)
        )

    def _cell(self, cell: str) -> str:
        quoted = _QUOTED_CELL.fullmatch(cell) and (self.quotes == "writer" or _needed_quotes(cell))
        return _unquoted(cell) if quoted else cell

    def _csv_rows(self, lines: Iterable[Line], name: object) -> Iterator[Row]:
        numbers: list[int] = []

        def texts() -> Iterator[str]:
            for number, line in lines:
                numbers.append(number)
                yield line.replace("\r", " ") + "\n"

        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        try:
            for cells in csv.reader(texts(), delimiter=self.delimiter, skipinitialspace=True, strict=True):
                yield numbers[0], cells
                numbers.clear()
        except csv.Error as error:
            raise TaiyakuError(
                f'{name}, line {numbers[0]}: not valid CSV ({error}). Close the quote, and write a " in a cell as "". '
                "A tab-separated file needs no quoting."
            ) from None


def _tabbed_rows(lines: Iterable[Line], width: int) -> Iterator[tuple[int, list[str], bool]]:
    """Each row with its quotes still on, and whether it has any.

    An open quote takes in the next lines only if they close it and make exactly one row, so a stray one swallows none.
    """
    stream, ahead = iter(lines), deque[Line]()
    while item := ahead.popleft() if ahead else next(stream, None):
        number, text = item
        if '"' not in text:
            yield number, text.split("\t"), False
            continue
        joined, taken = text, 0
        while _OPEN_CELL.search(joined) and taken < _MOST_LINES_IN_A_ROW:
            ahead.extend(islice(stream, int(taken == len(ahead))))
            if taken == len(ahead) or ahead[taken][0] != number + taken + 1:
                break
            joined, taken = f"{joined}\n{ahead[taken][1]}", taken + 1
        cells = _TABBED_CELL.findall(f"\t{joined}")
        closed = all(_QUOTED_CELL.fullmatch(cell) for cell in cells if "\n" in cell)
        if taken and closed and len(cells) == joined.count("\t") + 1 and (len(cells) == width or not width):
            for _ in range(taken):
                ahead.popleft()
        elif taken or len(cells) != width:
            cells = text.split("\t")
        yield number, cells, True


def _tab_dialect(head: list[str]) -> Dialect:
    widths = Counter(len(cells) for _, cells, _ in _tabbed_rows(enumerate(head), 0) if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    rows = [cells for _, cells, _ in _tabbed_rows(enumerate(head), width) if len(cells) == width]
    cells = [cell for row in rows for cell in row]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED_CELL.fullmatch, quoted)):
        return Dialect("\t", width, "text")
    # R quotes every cell of text, and Excel those with a comma.
    whole_columns = sum(
        all(cell[:1] in ('"', "") for cell in column) and any(column) for column in zip(*rows, strict=True)
    )
    for_commas = len(quoted) > 1 and all(("," in cell) == ('"' in cell) for cell in cells)
    by_writer = any(map(_needed_quotes, quoted)) or whole_columns > 1 or for_commas
    return Dialect("\t", width, "writer" if by_writer else "unknown")


def find_dialect(head: list[str], suffix: str) -> Dialect:
    """The separator is the one that gives the most rows one width above 1. A tie goes to what the suffix suggests."""
    filled = [line.replace("\r", " ").replace("\n", " ") for line in head if line.strip()]

    def agreement(delimiter: str) -> int:
        widths = Counter(len(next(csv.reader([line[:10_000]], delimiter=delimiter))) for line in filled)
        return max((count for width, count in widths.items() if width > 1), default=0)

    if suffix != ".csv" and 2 * sum("\t" in line for line in filled) >= len(filled):
        return _tab_dialect(head)
    delimiter = max(",\t;|" if suffix == ".csv" else "\t,;|", key=agreement)
    return _tab_dialect(head) if delimiter == "\t" else Dialect(delimiter)


def read_rows(lines: Iterable[str], name: object, suffix: str) -> Iterator[Row]:
    """Rows, whatever the separator."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_ROWS))
    return find_dialect(head, suffix).rows(enumerate(chain(head, lines), 1), name)


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula, a number or a date."""
    return f"'{cell}" if _FORMULA.match(unicodedata.normalize("NFKC", cell)) else cell


def without_formula(cell: str) -> str:
    """A cell that a spreadsheet will not run. A number stays a number."""
    return f"'{cell}" if _LIVE.match(unicodedata.normalize("NFKC", cell)) else cell
