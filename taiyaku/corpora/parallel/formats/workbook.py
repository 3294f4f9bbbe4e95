"""The sheets of a spreadsheet program's workbook."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from taiyaku.corpora.delimited import Rows, without_formula
from taiyaku.corpora.parallel.formats.table import Copies, Table, numbered_slices
from taiyaku.corpora.text import Spans, TextFile
from taiyaku.errors import TaiyakuError

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*? r="(([A-Z]{1,3})([0-9]{1,9}))"[^<>]*(?<!/)>')


@contextmanager
def _open(text: TextFile) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with text.open_bytes() as file, CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except CalamineError as error:
        raise TaiyakuError(
            f"{text.name} cannot be read as a workbook ({error}). Save it again as .xlsx, with no "
            "password."
        ) from None


def _cell(value: object) -> str:
    """A workbook stores 12 as 12.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class Sheet(Table):
    framed = ends_loosely = True
    copied_as = "CSV"

    def __init__(self, text: TextFile, title: str) -> None:
        super().__init__(text)
        self.name += f", sheet {title}"
        self._title = title

    def _lines(self) -> Iterator[list]:
        with _open(self.text) as workbook:
            rows = workbook.get_sheet_by_name(self._title).to_python(skip_empty_area=False)
        # Above the table, empty rows are a margin, and a lone cell is a title.
        is_above = True
        for row in rows:
            is_above = is_above and len(row) - row.count("") < 2
            while is_above and row and row[-1] == "":
                row.pop()
            yield row

    def rows(self, spans: Spans) -> Rows:
        for number, row in numbered_slices(self._lines(), spans):
            if row:
                yield number, list(map(_cell, row))

    def copies(self) -> Copies:
        for row in self._lines():
            line = io.StringIO()
            if row:
                csv.writer(line, lineterminator="\n").writerow(
                    map(without_formula, map(_cell, row))
                )
            yield [line.getvalue()]


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _stray_cell(sheet: IO[bytes]) -> bytes | None:
    """A sheet is read as one rectangle, so one cell far from the others would cost gigabytes."""
    count = 0
    lowest = rightmost = (0, b"")
    piece = b""
    while more := sheet.read(2**20):
        piece = piece[-200:] + more
        for place, letters, row in _FILLED_CELL.findall(piece):
            lowest = max(lowest, (int(row), place))
            rightmost = max(rightmost, (_column_number(letters), place))
            count += 1
    is_sparse = lowest[0] * rightmost[0] > max(10**6, 100 * count)
    return max(lowest, rightmost)[1] if is_sparse else None


def visible_sheets(text: TextFile) -> list[Table]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with text.open_bytes() as file, suppress(zipfile.BadZipFile, zlib.error):
        archive = zipfile.ZipFile(file)
        for name in filter(_SHEET.match, archive.namelist()):
            if far := _stray_cell(archive.open(name)):
                raise TaiyakuError(
                    f"{text.name}: the cell {far.decode()} stands far from the rest of its sheet. "
                    "Delete it."
                )
    with _open(text) as workbook:
        return [
            Sheet(text, sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
