"""Copying some of a corpus's records, as they stand in its files."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from taiyaku.bitext.xml_pieces import xml_pieces
from taiyaku.corpora.delimited import without_formula
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.files import Source
from taiyaku.corpora.parallel.formats.plain import ArchivedText, BarredLines, DelimitedTable, TwoFiles
from taiyaku.corpora.parallel.formats.records import JsonLines, RecordTable
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.formats.tmx import TranslationMemory
from taiyaku.corpora.parallel.parts import TablePart
from taiyaku.corpora.text import COMPRESSIONS, EVERY_LINE, TextFile, format_suffix, json_line, open_bytes
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, text_output

_UNIT = re.compile(r"<!--.*?(?:-->|\Z)|(<tu(?:\s[^>]*)?/>|<tu[\s>].*?</tu\s*>)", re.DOTALL)
_TEXT, _SIDES, _TMX, _JSON, _CSV = "lines of text", "two files", "TMX", "JSON Lines", "CSV"
_SUFFIXES = {".tmx": _TMX, ".jsonl": _JSON, ".ndjson": _JSON}
_NEVER_WRITTEN = (".json", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".tar")


def _written_as(table: Table) -> str:
    kinds = {DelimitedTable: _TEXT, BarredLines: _TEXT, TwoFiles: _SIDES, TranslationMemory: _TMX, RecordTable: _JSON}
    return next((name for kind, name in kinds.items() if isinstance(table, kind)), _CSV)


def _layout(part: TablePart) -> object:
    """What must agree for each cell to stand under its own column."""
    columns, table = part.columns, part.table
    delimiter = table.dialect.delimiter if isinstance(table, DelimitedTable) else None
    return columns.ja, columns.en, columns.width, tuple(map(str.strip, columns.names)), delimiter


def _row_verdicts(part: TablePart, verdicts: Iterator[bool]) -> Iterator[tuple[int, bool]]:
    """Each row's first line, and whether it stays. Titles and headers are no records, and stay."""
    records = (pair.line for pair in part)
    record = next(records, None)
    for line, _ in part.table.rows([EVERY_LINE]):
        if line == record:
            yield line, next(verdicts)
            record = next(records, None)
        else:
            yield line, True


def _copy_lines(texts: Sequence[TextFile], rows: Iterator[tuple[int, bool]], files: Sequence[IO[str]]) -> None:
    """A row may take several lines."""
    row, keep = next(rows, None), True
    with ExitStack() as stack:
        for number, lines in enumerate(zip(*(stack.enter_context(text.open()) for text in texts), strict=False), 1):
            if row and row[0] == number:
                keep, row = row[1], next(rows, None)
            for line, file in zip(lines, files, strict=True) if keep else ():
                file.write(line if line.endswith(("\n", "\r")) else f"{line}\n")


def _copy_units(text: TextFile, verdicts: Iterator[bool], file: IO[str]) -> None:
    held = ""
    for piece in xml_pieces(text):
        held, done = held + piece, 0
        for unit in (unit for unit in _UNIT.finditer(held) if unit[1]):
            file.write(held[done : unit.end()] if next(verdicts) else held[done : unit.start()].rstrip())
            done = unit.end()
        held = held[done:]
    file.write(held)


class RowCopier:
    """Checks at once that the corpus's rows can be written to `output`, so that no work is done in vain."""

    def __init__(self, corpus: ParallelCorpus, output: Path | None) -> None:
        self._encoding, self._parts, self._watch = corpus.options.encoding, corpus.tables, corpus.watch
        kinds = {(_written_as(part.table), type(part.table) is BarredLines) for _, part in self._parts}
        self.kind = min(kinds)[0]
        layouts = set(map(_layout, (part for _, part in self._parts)))
        differ = len(kinds) > 1 or (self.kind in (_TEXT, _CSV) and len(layouts) > 1)
        if differ or (self.kind == _TMX and len(corpus.files) > 1):
            raise TaiyakuError(f"The rows of {corpus.name} cannot share one file. Filter each file by itself.")
        self.outputs, suffix = [output], format_suffix(output or Path())
        if self.kind == _SIDES:
            if output is None:
                raise TaiyakuError(f"{corpus.name} is two files. Name a prefix for the two results with --output.")
            packed = output.suffix if output.suffix in COMPRESSIONS else ""
            self.outputs = [Path(f"{str(output).removesuffix(packed)}.{side}{packed}") for side in ("ja", "en")]
        elif suffix in _NEVER_WRITTEN or _SUFFIXES.get(suffix, self.kind) != self.kind:
            raise TaiyakuError(f"The rows of {corpus.name} are written as {self.kind}. Do not name them {suffix}.")
        for path in self.outputs:
            check_output(path, corpus.files)

    def copy(self, verdicts: Iterator[bool]) -> None:
        """`verdicts` says of each record in turn whether it stays."""
        with ExitStack() as stack:
            files = [stack.enter_context(text_output(path)) for path in self.outputs]
            with self._watch:
                for source, part in self._parts:
                    self._copy_part(source, part, verdicts, files)

    def _text(self, path: Path) -> TextFile:
        with open_bytes(path) as file:
            archived = file.read(262)[257:] == b"ustar"
        return (ArchivedText if archived else TextFile)(path, self._encoding)

    def _copy_part(self, source: Source, part: TablePart, verdicts: Iterator[bool], files: list[IO[str]]) -> None:
        table, rows = part.table, _row_verdicts(part, verdicts)
        if self.kind == _TMX:
            _copy_units(self._text(source.files[0]), verdicts, files[0])
        elif self.kind in (_TEXT, _SIDES) or isinstance(table, JsonLines):
            _copy_lines(list(map(self._text, source.files)), rows, files)
        elif isinstance(table, RecordTable):
            for (_, record), (_, keep) in zip(table.records([EVERY_LINE]), rows, strict=True):
                files[0].write(json_line(json.loads(json.dumps(record, default=str))) * keep)
        else:
            kept = (cells for (_, cells), (_, keep) in zip(table.rows([EVERY_LINE]), rows, strict=True) if keep)
            csv.writer(files[0], lineterminator="\n").writerows(map(without_formula, cells) for cells in kept)
