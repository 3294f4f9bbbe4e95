"""Copying some of a corpus's records, as they stand in its files."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import compress, repeat
from pathlib import Path
from typing import IO

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.files import JSON_LINES, WORKBOOKS
from taiyaku.corpora.parallel.formats.plain import TwoFiles
from taiyaku.corpora.parallel.formats.records import RecordTable
from taiyaku.corpora.parallel.formats.translations import FORMATS, TranslationFile
from taiyaku.corpora.parallel.parts import TablePart
from taiyaku.corpora.segments.units import Unit
from taiyaku.corpora.text import format_suffix, without_compression
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, text_output


def _suits(suffix: str, kind: str) -> bool:
    """Whether a file of this `kind` may have the `suffix`, and not be taken for another format."""
    if suffix in FORMATS:
        return kind == FORMATS[suffix].name
    if suffix in JSON_LINES:
        return kind == RecordTable.copied_as
    return suffix not in (".json", ".parquet", ".tar", *WORKBOOKS)


def _layout(part: TablePart) -> object:
    """What must agree for each cell to stand under its own column."""
    table = part.table
    columns = part.columns
    if isinstance(table, RecordTable):
        return table.copied_as
    sides = columns.ja.number, columns.en.number
    return table.copied_as, table.delimiter, sides, columns.width, *columns.names


def _is_finished(unit: Unit) -> bool:
    """Whether all of it is translated, and none of it is locked."""
    for segment in unit.segments:
        languages = sum(bool(content.reading.strip()) for content in segment.contents.values())
        if not segment.new_target and (segment.status != "finished" or languages == 1):
            return False
    return True


def _copy_units(table: TranslationFile, verdicts: Iterator[bool], file: IO, whole: bool) -> None:
    """A unit in further languages loses only its translation, unless units go `whole`."""
    for unit in table.format.units(table.text):
        text = unit.text
        if unit.start < len(text) and not next(verdicts):
            start, end = (not whole and unit.translation) or (unit.start, len(text))
            # Its indentation goes with it.
            text = text[:start].rstrip() + text[end:]
        file.write(text)


class RowCopier:
    """Checks at once that a corpus can be written to `output`, so that no work is done in vain."""

    def __init__(self, corpus: ParallelCorpus, output: Path | None) -> None:
        # Counting finds each record's place.
        self.size = corpus.size
        self._watch = corpus.watch
        self._parts = corpus.tables
        table = self._parts[0].table
        self.kind = table.copied_as
        self.translations = table if isinstance(table, TranslationFile) else None
        layouts = set(map(_layout, self._parts))
        if len(layouts) > 1 or (self.translations and len(corpus.files) > 1):
            raise TaiyakuError(
                f"The rows of {corpus.name} cannot share one file. Filter each file by itself."
            )
        self.outputs = [output]
        if isinstance(table, TwoFiles):
            if output is None:
                raise TaiyakuError(
                    f"{corpus.name} is two files. Name a prefix for the two results with --output."
                )
            prefix = without_compression(output)
            compression = output.name.removeprefix(prefix.name)
            self.outputs = [Path(f"{prefix}.{side}{compression}") for side in table.fields]
        elif output and not _suits(suffix := format_suffix(output), self.kind):
            raise TaiyakuError(
                f"The rows of {corpus.name} are written as {self.kind}. Do not name them {suffix}."
            )
        for path in self.outputs:
            check_output(path, corpus.files)

    def removable(self) -> Iterator[bool]:
        """For each record, whether its file allows it to go."""
        return map(_is_finished, self.translations.units()) if self.translations else repeat(True)

    def copy(self, verdicts: Iterator[bool], whole_units: bool = False) -> None:
        """`verdicts` says of each record in turn whether it stays."""
        with ExitStack() as stack:
            files = [stack.enter_context(text_output(path)) for path in self.outputs]
            stack.enter_context(self._watch)
            if self.translations:
                _copy_units(self.translations, verdicts, files[0], whole_units)
                return
            for part in self._parts:
                for texts in compress(part.table.copies(), part.by_line(verdicts)):
                    for file, text in zip(files, texts, strict=True):
                        file.write(text)
