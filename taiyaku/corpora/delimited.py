"""Rows of cells from TSV and CSV text."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, tee
from statistics import multimode

from taiyaku.corpora.text import MAX_LINE_CHARACTERS
from taiyaku.errors import TaiyakuError

Cells = list[str]
Row = tuple[int, Cells]
"""A row's first line number, from 1, and its cells."""
Rows = Iterator[Row]
Lines = Iterable[tuple[int, str]]
"""Lines with their numbers."""
Parser = Callable[[Lines], Rows]

HEAD_ROWS = 200
ALIGNED_COLUMNS = ["document", "ja", "en", "score"]
"""The header of `align-documents`, whose cells are `without_formula`."""
_FORMULA = re.compile(r"[=+\-@'\t\r]|[0-9.,:/%eE+-]+$")
_NUMBER = "[+-]?[0-9.]+(?:e[+-]?[0-9]+)?"
_LIVE = re.compile(rf"'*\s*(?!{_NUMBER}\Z)[=+\-@]")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_TABBED_CELL = re.compile(rf"\t({_QUOTED_CELL.pattern}|[^\t\n]*)(?=\t|\Z)")
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
# Only a CSV writer would have put these between a cell's quotes.
_NEEDS_QUOTES = re.compile('"".|\n|\t')
_MOST_LINES_IN_A_ROW = 100


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def _unquoted_if_needed(cell: str) -> str:
    return _unquoted(cell) if _NEEDS_QUOTES.search(cell, 1) else cell


def _csv_rows(delimiter: str, name: object, lines: Lines) -> Rows:
    numbers = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.replace("\r", " ") + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise TaiyakuError(
            f"{name}, line {numbers[0]}: not valid CSV ({error}). Close the quote, and write "
            'a " in a cell as "". A tab-separated file needs no quoting.'
        ) from None


def _with_continuations(number: int, text: str, ahead: Lines) -> list[str]:
    """A line, and those after it that an open quote would take in."""
    texts = [text]
    for next_number, next_text in islice(ahead, _MOST_LINES_IN_A_ROW):
        if next_number != number + len(texts) or not _OPEN_CELL.search("\n".join(texts)):
            break
        texts.append(next_text)
    return texts


def _tabbed_rows(width: int, unquote: Callable | None, lines: Lines) -> Rows:
    """An open quote takes in the next lines only if they close it and make exactly one row.

    Without `unquote`, every quote is text.
    """
    (stream,) = tee(lines, 1)
    for number, text in stream:
        cells = text.split("\t")
        if unquote and '"' in text:
            # A copy of the stream looks ahead, so that a stray quote swallows no lines.
            texts = _with_continuations(number, text, tee(stream)[1])
            joined = "\t" + "\n".join(texts)
            quoted = _TABBED_CELL.findall(joined)
            tabs = joined.count("\t")
            if len(quoted) == (width or tabs) and (len(quoted) == tabs or len(texts) == 1):
                cells = quoted
                for _ in texts[1:]:
                    next(stream)
            cells = list(map(unquote, cells))
        yield number, cells


def has_several(cells: Cells) -> bool:
    """Whether a row is split into cells and holds anything, unlike most titles and margins."""
    return len(cells) > 1 and not is_blank(cells)


def usual_width(rows: Iterable[Cells]) -> int:
    """A title can hold a separator too, so of two widths that are as common, the later counts."""
    widths = multimode(map(len, filter(has_several, rows)))
    return widths[-1] if widths else 1


def _tab_parser(head: list[str]) -> Parser:
    """Between tabs, quotes round a cell may be a writer's or part of the text."""
    width = usual_width(cells for _, cells in _tabbed_rows(0, str, enumerate(head)))
    rows = [cells for _, cells in _tabbed_rows(width, str, enumerate(head)) if len(cells) == width]
    quoted = [cell for cell in chain(*rows) if '"' in cell]
    if not all(map(_QUOTED_CELL.fullmatch, quoted)):
        return partial(_tabbed_rows, width, None)
    # R quotes every cell of text, and Excel those with a comma.
    starts = [{cell[0] for cell in column if cell} for column in zip(*rows, strict=True)]
    by_r = starts.count({'"'}) > 1
    by_excel = len(quoted) > 1 and quoted == [cell for cell in chain(*rows) if "," in cell]
    by_writer = by_r or by_excel or any(_NEEDS_QUOTES.search(cell, 1) for cell in quoted)
    return partial(_tabbed_rows, width, _unquoted if by_writer else _unquoted_if_needed)


def find_delimiter(head: list[str], suffix: str) -> str:
    """The one that gives the most rows one width above 1, or at a tie that of the suffix.

    Titles come first and may hold another, so a row counts for more the later it is.
    """
    filled = [line for line in head if line.strip()]
    tabbed = sum("\t" in line for line in head)
    if suffix != ".csv" and tabbed >= len(filled) / 2:
        return "\t"
    rows = _QUOTED_CELL.sub("", "\n".join(filled)).split("\n")

    def agreement(delimiter: str) -> tuple[int, int]:
        places = defaultdict(list)
        for place, row in enumerate(rows):
            places[row.count(delimiter)].append(place)
        places[0] = []
        return max((sum(alike), len(alike)) for alike in places.values())

    return max(",\t;|" if suffix == ".csv" else "\t,;|", key=agreement)


def row_parser(head: list[str], delimiter: str, name: object) -> Parser:
    """For a table whose first lines are `head`. All delimiters but the tab follow CSV's quoting."""
    return _tab_parser(head) if delimiter == "\t" else partial(_csv_rows, delimiter, name)


def read_rows(lines: Iterable[str], name: object, suffix: str) -> Rows:
    """Rows, whatever the delimiter."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_ROWS))
    parse = row_parser(head, find_delimiter(head, suffix), name)
    return parse(enumerate(chain(head, lines), 1))


def is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula, a number or a date."""
    return f"'{cell}" if _FORMULA.match(unicodedata.normalize("NFKC", cell)) else cell


def without_formula(cell: str) -> str:
    """A cell that a spreadsheet will not run. A number stays a number."""
    return f"'{cell}" if _LIVE.match(unicodedata.normalize("NFKC", cell)) else cell


def as_it_was(cell: str) -> str:
    """Undoes `without_formula`."""
    return cell[1:] if cell and without_formula(cell[1:]) == cell else cell
