"""The sheets of a spreadsheet program's workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import takewhile
from pathlib import Path
from typing import Any

from taiyaku.corpora.delimited import Rows
from taiyaku.corpora.parallel.formats.table import Table, numbered_slices
from taiyaku.corpora.pipes import name_of
from taiyaku.corpora.text import Spans, open_bytes
from taiyaku.errors import TaiyakuError

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*? r="(([A-Z]{1,3})([0-9]{1,9}))"[^<>]*(?<!/)>')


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
        self.name = f"{name_of(path)}, sheet {title}"
        self._path = path
        self._title = title

    def rows(self, spans: Spans) -> Rows:
        with _open(self._path) as workbook:
            rows = workbook.get_sheet_by_name(self._title).to_python(skip_empty_area=False)
        # Above the table, empty rows are a margin, and a lone cell is a title.
        top = len(list(takewhile(lambda row: len(row) - row.count("") < 2, rows)))
        for number, row in numbered_slices(rows, spans):
            cells = list(map(_cell, row))
            while number <= top and cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _refuse_stray_cells(path: Path) -> None:
    """A sheet is read as one rectangle, so a single cell far from the others would cost gigabytes."""
    with (
        open_bytes(path) as file,
        suppress(zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(file) as archive,
    ):
        for name in filter(_SHEET.match, archive.namelist()):
            count = 0
            lowest = (0, b"")
            rightmost = (0, b"")
            with archive.open(name) as sheet:
                piece = b""
                while more := sheet.read(2**20):
                    piece = piece[-200:] + more
                    for place, letters, row in _FILLED_CELL.findall(piece):
                        lowest = max(lowest, (int(row), place))
                        rightmost = max(rightmost, (_column_number(letters), place))
                        count += 1
            if lowest[0] * rightmost[0] > max(10**6, 100 * count):
                _, far = max(lowest, rightmost)
                raise TaiyakuError(
                    f"{name_of(path)}: the cell {far.decode()} stands far from the rest of its sheet. Delete it."
                )


def visible_sheets(path: Path) -> list[Table]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    _refuse_stray_cells(path)
    wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    with _open(path) as workbook:
        return [
            Sheet(path, sheet.name)
            for sheet in workbook.sheets_metadata
            if (sheet.typ, sheet.visible) == wanted
        ]
