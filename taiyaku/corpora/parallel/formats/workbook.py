"""The sheets of a spreadsheet program's workbook."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from taiyaku.corpora.delimited import Row
from taiyaku.corpora.parallel.formats.table import Table, numbered_slices
from taiyaku.corpora.pipes import name_of
from taiyaku.corpora.text import open_bytes
from taiyaku.errors import TaiyakuError


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_bytes(path) as file, CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except CalamineError as error:
        raise TaiyakuError(
            f"{name_of(path)} cannot be read as a workbook ({error}). Save it again as .xlsx, with no password."
        ) from None


def _cell(value: object) -> str:
    """A workbook stores 12 as 12.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class Sheet(Table):
    framed = True

    def __init__(self, path: Path, title: str) -> None:
        self.name, self._path, self._title = f"{name_of(path)}, sheet {title}", path, title

    def rows(self, spans: Sequence[range]) -> Iterator[Row]:
        with _open(self._path) as workbook:
            rows = workbook.get_sheet_by_name(self._title).to_python(skip_empty_area=False)
        filled = ([column for column, value in enumerate(row) if value != ""] for row in rows)
        top = list(takewhile(lambda columns: len(columns) < 2, filled))
        for number, row in numbered_slices(rows, spans):
            if number > len(top):
                yield number, list(map(_cell, row))
            # Above the table, empty rows are a margin, and a lone cell is a title.
            elif top[number - 1]:
                yield number, list(map(_cell, row[: top[number - 1][0] + 1]))


def visible_sheets(path: Path) -> list[Table]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    with _open(path) as workbook:
        return [Sheet(path, sheet.name) for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == wanted]
