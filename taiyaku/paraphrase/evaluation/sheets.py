"""Small tables that people edit: references and rating sheets."""

from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.delimited import is_blank, read_rows
from taiyaku.corpora.text import format_suffix, read_lines
from taiyaku.errors import TaiyakuError

_HEADER_WITHIN = 10


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: dict[str, str]


def read_sheet(
    path: Path, columns: dict[str, tuple[str, ...]], required: int, encoding: str
) -> list[SheetRow]:
    """Rows by column, where `columns` gives each one's header names and the first `required` must
    be there.

    Without a header the columns are taken in that order. Titles and empty rows are skipped.
    """
    rows = [
        row
        for row in read_rows(read_lines(path, encoding), path, format_suffix(path))
        if not is_blank(row[1])
    ]
    places = {column: index for index, column in enumerate(columns)}
    headed = True
    for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        names = [cell.strip().casefold() for cell in cells]
        found = {
            column: names.index(name)
            for column, known in columns.items()
            for name in known
            if name in names
        }
        if found.keys() >= set(list(columns)[:required]):
            places = found
            start = index + 1
            break
    else:
        # Without a header, rows of one cell at the top are titles.
        start = next(
            (n for n, (_, cells) in enumerate(rows[:_HEADER_WITHIN]) if not is_blank(cells[1:])), 0
        )
        headed = False
    sheet = []
    width = (
        len(rows[start - 1][1])
        if headed
        else max(len(columns), *(len(cells) for _, cells in rows[start:][:1]), 0)
    )
    for line, cells in rows[start:]:
        if any(places[column] >= len(cells) for column in list(columns)[:required]) or not is_blank(
            cells[width:]
        ):
            raise TaiyakuError(
                f"{path}, line {line}: expected the columns {', '.join(columns)}, but found {cells}."
            )
        sheet.append(
            SheetRow(
                line, {column: cells[i].strip() for column, i in places.items() if i < len(cells)}
            )
        )
    if not sheet:
        raise TaiyakuError(f"{path} is empty: it holds no rows.")
    return sheet
