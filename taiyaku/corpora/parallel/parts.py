"""The records of one table, or of a user's reader: all of them, or those that are asked for."""

import math
import re
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count, islice, starmap
from pathlib import Path

from taiyaku.corpora.delimited import ALIGNED_COLUMNS, HEAD_ROWS, Cells, as_it_was, is_blank
from taiyaku.corpora.parallel.columns import Columns
from taiyaku.corpora.parallel.formats.table import UNREADABLE, Table, numbered_slices
from taiyaku.corpora.parallel.frame import is_later_header
from taiyaku.corpora.parallel.headers import role_of
from taiyaku.corpora.parallel.pairs import (
    EMPTY_LINE,
    LOW_SCORE,
    MALFORMED,
    NOT_TOKENIZED,
    SWAPPED,
    Pairs,
    SentencePair,
)
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.text import Spans
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import is_latin, language_of

_LONGEST_HEADER_CELL = 20
_RUNNING_TEXT = re.compile("[ぁ-ん].*[、。！？]|[一-龥ァ-ー][はがをに][一-龥ァ-ー].{3}")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


class Part:
    """Consecutive records of a corpus.

    Attributes:
        head: The first usable pairs. `ja` and `en` are their sides, and `language` is that of `ja`.
        layout: What was decided about it, for the log.
        in_any_languages: Whether its sides, if tokenised, are kept as they stand and need not be
            Japanese and English.
        holds_words: Whether its format says that it is tokenised.
        size: The number of its records, once its corpus has counted them.
        last_line: The line of the last of those.
    """

    layout = ""
    in_any_languages = holds_words = False
    size = last_line = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self.head = list(islice((pair for pair in self if not pair.problem), HEAD_ROWS))
        self.ja = [pair.ja for pair in self.head]
        self.en = [pair.en for pair in self.head]
        self.language = language_of(self.ja)

    def __iter__(self) -> Pairs:
        raise NotImplementedError

    def example(self, side: list[str]) -> str:
        return f"line {self.head[0].line} has {side[0][:40]!r}"

    def select(self, spans: Spans) -> Pairs:
        """The records with these numbers from 1. A part that cannot seek reads the others too."""
        return (pair for _, pair in numbered_slices(self, spans))


class ReaderPart(Part):
    """What a `CorpusReader` gives for one path."""

    def __init__(self, reader: CorpusReader, path: Path) -> None:
        if not path.exists():
            raise TaiyakuError(f"{path} does not exist.")
        self._reader = reader
        self._path = path
        super().__init__(str(path))

    def __iter__(self) -> Pairs:
        for pair in self._reader.read(self._path):
            if not isinstance(pair, SentencePair):
                raise TaiyakuError(
                    f"{self.name}: {type(self._reader).__name__}.read gave a "
                    f"{type(pair).__name__}. It must give SentencePair(line, ja, en) for each "
                    "record."
                )
            if pair.problem:
                yield pair
            else:
                yield SentencePair.of(pair.line, pair.ja, pair.en, pair.document, pair.id)


class TablePart(Part):
    """One pair for each row of a table, but for its titles, headers and trailing empty rows.

    Once it has been read to its end, it knows the place of each record.

    Attributes:
        japanese_first: Whether every row must have its Japanese where the first rows have it.
        seems_split: Whether it is read as tokenised because its first rows are.
    """

    japanese_first = seems_split = False

    def __init__(self, table: Table, columns: Columns, min_score: float | None) -> None:
        self.table = table
        self.columns = columns
        self.min_score = min_score
        self.holds_words = columns.ja.number in table.word_columns
        self.in_any_languages = self.holds_words or bool(table.bars)
        if table.framed or table.note or columns.width != 2 or columns.ja.number:
            self.layout = columns.describe(table.note)
        super().__init__(table.name)

    def __iter__(self) -> Pairs:
        # For each line that starts no record, the number of the next record.
        gaps = array("q")
        headers = set()
        blank_rows = []
        size = 0
        for line, cells in self.table.rows([range(self.columns.first_line, sys.maxsize)]):
            pair = self._pair(line, cells)
            if pair is None:
                headers.add(line)
                continue
            size += 1
            while size + len(gaps) < line:
                gaps.append(size)
            if pair.problem and self.table.ends_loosely and is_blank(cells):
                blank_rows.append(pair)
            else:
                yield from blank_rows
                blank_rows.clear()
                yield pair
        self._gaps = gaps
        self._frame_lines = headers | {pair.line for pair in blank_rows}

    def _line_of(self, number: int) -> int:
        return number + bisect_right(self._gaps, number) if number <= self.size else sys.maxsize

    def select(self, spans: Spans) -> Pairs:
        lines = [range(self._line_of(span.start), self._line_of(span.stop)) for span in spans]
        pairs = filter(None, starmap(self._pair, self.table.rows(lines)))
        return islice(pairs, sum(map(len, spans)))

    def by_line(self, verdicts: Iterator[bool]) -> Iterator[bool]:
        """Whether each line stays, given that of each record. Lines that are no record's stay."""
        stays = True
        number = 1
        for line in count(1):
            if line == self._line_of(number):
                stays = next(verdicts)
                number += 1
            stays |= line in self._frame_lines
            yield stays

    def _is_header(self, line: int, ja: str, en: str) -> bool:
        """Tables that were joined with `cat` each bring their header."""
        columns = self.columns
        if columns.names and ja == columns.ja.name and en == columns.en.name:
            return True
        is_header = is_later_header(ja, en, bool(columns.names))
        if is_header and role_of(ja) == "en":
            raise TaiyakuError(
                f"{self.name}, line {line}: another table starts here, with its sides swapped. "
                "Name the tables as separate files instead of joining them."
            )
        return is_header

    def _is_malformed(self, cells: Cells) -> bool:
        """People leave out an empty last cell. A missing earlier one would move the Japanese."""
        columns = self.columns
        if len(cells) > columns.width:
            return not is_blank(cells[columns.width :])
        needed = filter(None, (columns.ja, columns.en, columns.document, columns.score))
        is_short = any(column.number >= len(cells) for column in needed)
        return is_short or not JAPANESE.search(cells[columns.ja.number])

    def _problem(self, cells: Cells, ja: str, en: str) -> str | None:
        """The first rows decide how a table is read, but later ones may come from another."""
        if self.min_score is not None and self.columns.score:
            score = _number(cells[self.columns.score.number])
            if not score >= self.min_score:
                return MALFORMED if math.isnan(score) else LOW_SCORE
        if self.japanese_first and not en.isascii() and is_latin(ja) and not JAPANESE.search(ja):
            return SWAPPED if JAPANESE.search(en) and not is_latin(en) else None
        if self.seems_split and " " not in ja.strip() and _RUNNING_TEXT.search(ja):
            return NOT_TOKENIZED
        return None

    def _pair(self, line: int, cells: Cells) -> SentencePair | None:
        """None for a header."""
        columns = self.columns
        if is_blank(cells):
            return SentencePair(line, problem=EMPTY_LINE)
        if columns.names == ALIGNED_COLUMNS:
            cells = list(map(as_it_was, cells))
        record_id = None
        if columns.id and columns.id.number < len(cells) and cells != UNREADABLE:
            record_id = cells[columns.id.number] or None
        if len(cells) != columns.width and self._is_malformed(cells):
            return SentencePair(line, problem=MALFORMED, id=record_id)
        ja = cells[columns.ja.number]
        en = cells[columns.en.number]
        may_be_header = len(en) < _LONGEST_HEADER_CELL and self.table.framed
        if may_be_header and self._is_header(line, ja.strip(), en.strip()):
            return None
        document = cells[columns.document.number].strip() if columns.document else None
        if problem := self._problem(cells, ja, en):
            return SentencePair(line, "", "", document, problem, record_id)
        # Leading spaces stay, so that offsets count from the start of the cell.
        return SentencePair.of(line, ja.rstrip(" "), en.rstrip(" "), document, record_id)
