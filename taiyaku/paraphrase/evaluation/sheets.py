"""Small tables that people edit: references and rating sheets."""

from collections.abc import Iterator
from pathlib import Path

from taiyaku.corpora.delimited import is_blank, read_rows
from taiyaku.corpora.text import format_suffix, read_lines
from taiyaku.errors import TaiyakuError

Columns = dict[str, tuple[str, ...]]
"""Each column's names in a header."""
_HEADER_WITHIN = 10


def _find_header(rows: list, columns: Columns, required: int) -> tuple[dict[str, int], int, int]:
    """Each column's place, the number of the first row of data, and the table's width."""
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    for index, cells in enumerate(top):
        names = [cell.strip().casefold() for cell in cells]
        places = {
            column: names.index(name)
            for column, known in columns.items()
            for name in known
            if name in names
        }
        if places.keys() >= set(list(columns)[:required]):
            return places, index + 1, len(cells)
    # Without a header, rows of one cell at the top are titles.
    start = next((index for index, cells in enumerate(top) if not is_blank(cells[1:])), 0)
    places = {column: index for index, column in enumerate(columns)}
    return places, start, max(len(columns), len(top[start]) if top else 0)


def read_sheet(
    path: Path, columns: Columns, required: int, encoding: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place for a message, and its cells, of which the first `required` must be there.

    Without a header the columns are taken in order. Titles and empty rows are skipped.
    """
    lines = read_rows(read_lines(path, encoding), path, format_suffix(path))
    rows = [row for row in lines if not is_blank(row[1])]
    places, start, width = _find_header(rows, columns, required)
    if not rows[start:]:
        raise TaiyakuError(f"{path} is empty: it holds no rows.")
    last = max(places[column] for column in list(columns)[:required])
    for line, cells in rows[start:]:
        where = f"{path}, line {line}"
        if last >= len(cells) or not is_blank(cells[width:]):
            raise TaiyakuError(
                f"{where}: expected the columns {', '.join(columns)}, but found {cells}."
            )
        yield where, {column: cells[i].strip() for column, i in places.items() if i < len(cells)}
