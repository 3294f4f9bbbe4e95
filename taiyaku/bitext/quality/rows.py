"""Copying some of a corpus's records, as they stand in its files."""

import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import repeat
from pathlib import Path
from typing import IO

from taiyaku.corpora.delimited import without_formula
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.files import Source
from taiyaku.corpora.parallel.formats.plain import (
    ArchivedText,
    BarredLines,
    DelimitedTable,
    TwoFiles,
)
from taiyaku.corpora.parallel.formats.records import JsonLines, RecordTable
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.formats.translations import FORMATS, TranslationFile
from taiyaku.corpora.parallel.headers import plain_name
from taiyaku.corpora.parallel.parts import TablePart
from taiyaku.corpora.segments.units import Segment, Unit
from taiyaku.corpora.text import (
    COMPRESSIONS,
    EVERY_LINE,
    TextFile,
    format_suffix,
    json_line,
    open_bytes,
)
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, text_output

_TEXT = "lines of text"
_SIDES = "two files"
_JSON = "JSON Lines"
_CSV = "CSV"
_SUFFIXES = {".jsonl": _JSON, ".ndjson": _JSON} | {
    suffix: own.name for own in FORMATS for suffix in own.suffixes
}
_NEVER_WRITTEN = (".json", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".tar")


def _written_as(table: Table) -> str:
    if isinstance(table, TranslationFile):
        return table.format.name
    kinds = {DelimitedTable: _TEXT, BarredLines: _TEXT, TwoFiles: _SIDES, RecordTable: _JSON}
    return next((name for kind, name in kinds.items() if isinstance(table, kind)), _CSV)


def _layout(part: TablePart) -> object:
    """What must agree for each cell to stand under its own column."""
    columns = part.columns
    table = part.table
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


def record_ids(corpus: ParallelCorpus) -> Iterator[str | None]:
    """Each record's cell in a column such as `id`, or its unit's id."""
    for _, part in corpus.tables:
        names = list(map(plain_name, part.columns.names))
        column = next(
            (names.index(name) for name in ("key", "id", "tuid", "no", "番号") if name in names),
            None,
        )
        rows = part.table.rows([EVERY_LINE])
        for pair in part:
            cells = (
                []
                if column is None
                else next(cells for line, cells in rows if line == pair.line)[column:]
            )
            yield cells[0] or None if cells else None


def _copy_lines(
    texts: Sequence[TextFile], rows: Iterator[tuple[int, bool]], files: Sequence[IO[str]]
) -> None:
    """A row may take several lines."""
    row = next(rows, None)
    keep = True
    with ExitStack() as stack:
        for number, lines in enumerate(
            zip(*(stack.enter_context(text.open()) for text in texts), strict=False), 1
        ):
            if row and row[0] == number:
                keep = row[1]
                row = next(rows, None)
            for line, file in zip(lines, files, strict=True) if keep else ():
                file.write(line if line.endswith(("\n", "\r")) else f"{line}\n")


def _is_finished(unit: Unit) -> bool:
    """Whether all of it is translated, and none of it is locked."""
    return all(
        segment.status == "finished" and _is_translated(segment)
        for segment in unit.segments
        if not segment.new_target
    )


def _is_translated(segment: Segment) -> bool:
    return sum(bool(content.reading.strip()) for content in segment.contents.values()) != 1


def _copy_units(
    table: TranslationFile, verdicts: Iterator[bool], file: IO[str], is_rejected: bool
) -> None:
    """A unit in further languages loses only its translation, but is listed whole among the
    rejected.
    """
    for unit in table.format.units(table.text):
        start = end = len(unit.text)
        if unit.start < end and not next(verdicts):
            start, end = (not is_rejected and unit.translation) or (unit.start, end)
            # Its indentation goes with it.
            start = len(unit.text[:start].rstrip())
        file.write(unit.text[:start] + unit.text[end:])


class RowCopier:
    """Checks at once that the corpus's rows can be written to `output`, so that no work is done in
    vain.
    """

    def __init__(
        self, corpus: ParallelCorpus, output: Path | None, is_rejected: bool = False
    ) -> None:
        self._is_rejected = is_rejected
        self._encoding = corpus.options.encoding
        self._parts = corpus.tables
        self._watch = corpus.watch
        kinds = {
            (_written_as(part.table), type(part.table) is BarredLines) for _, part in self._parts
        }
        self.kind = min(kinds)[0]
        layouts = set(map(_layout, (part for _, part in self._parts)))
        differ = len(kinds) > 1 or (self.kind in (_TEXT, _CSV) and len(layouts) > 1)
        self.translations = [
            part.table for _, part in self._parts if isinstance(part.table, TranslationFile)
        ]
        if differ or (self.translations and len(corpus.files) > 1):
            raise TaiyakuError(
                f"The rows of {corpus.name} cannot share one file. Filter each file by itself."
            )
        self.outputs = [output]
        suffix = format_suffix(output or Path())
        if self.kind == _SIDES:
            if output is None:
                raise TaiyakuError(
                    f"{corpus.name} is two files. Name a prefix for the two results with --output."
                )
            packed = output.suffix if output.suffix in COMPRESSIONS else ""
            self.outputs = [
                Path(f"{str(output).removesuffix(packed)}.{side}{packed}") for side in ("ja", "en")
            ]
        elif suffix in _NEVER_WRITTEN or _SUFFIXES.get(suffix, self.kind) != self.kind:
            raise TaiyakuError(
                f"The rows of {corpus.name} are written as {self.kind}. Do not name them {suffix}."
            )
        for path in self.outputs:
            check_output(path, corpus.files)

    def removable(self) -> Iterator[bool]:
        """For each record, whether its file allows it to go."""
        return (
            map(_is_finished, self.translations[0].units()) if self.translations else repeat(True)
        )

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

    def _copy_part(
        self, source: Source, part: TablePart, verdicts: Iterator[bool], files: list[IO[str]]
    ) -> None:
        table = part.table
        rows = _row_verdicts(part, verdicts)
        if isinstance(table, TranslationFile):
            _copy_units(table, verdicts, files[0], self._is_rejected)
        elif self.kind in (_TEXT, _SIDES) or isinstance(table, JsonLines):
            _copy_lines(list(map(self._text, source.files)), rows, files)
        elif isinstance(table, RecordTable):
            for (_, record), (_, keep) in zip(table.records([EVERY_LINE]), rows, strict=True):
                files[0].write(json_line(json.loads(json.dumps(record, default=str))) * keep)
        else:
            kept = (
                cells
                for (_, cells), (_, keep) in zip(table.rows([EVERY_LINE]), rows, strict=True)
                if keep
            )
            csv.writer(files[0], lineterminator="\n").writerows(
                map(without_formula, cells) for cells in kept
            )
