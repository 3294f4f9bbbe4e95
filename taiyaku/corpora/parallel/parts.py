"""The records of one table, or of a user's reader: all of them, or only those that are asked for."""

import math
import re
import sys
from array import array
from bisect import bisect_right
from itertools import islice, starmap
from pathlib import Path

from taiyaku.corpora.delimited import Cells, is_blank
from taiyaku.corpora.parallel.columns import Columns
from taiyaku.corpora.parallel.formats.plain import BarredLines
from taiyaku.corpora.parallel.formats.table import Table, numbered_slices
from taiyaku.corpora.parallel.headers import plain_name, role_of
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

_HEAD_PAIRS = 200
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
    """

    layout = ""
    in_any_languages = holds_words = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.head = list(islice((pair for pair in self if not pair.problem), _HEAD_PAIRS))
        self.ja = [pair.ja for pair in self.head]
        self.en = [pair.en for pair in self.head]
        self.language = language_of(self.ja)

    def __iter__(self) -> Pairs:
        raise NotImplementedError

    def example(self, side: list[str]) -> str:
        return f"line {self.head[0].line} has {side[0][:40]!r}"

    def scan(self) -> Pairs:
        """Every record, noting what `select` needs."""
        return iter(self)

    def select(self, spans: Spans) -> Pairs:
        """The records with these numbers from 1. A part that cannot seek reads the others too."""
        return (pair for _, pair in numbered_slices(self, spans))


class ReaderPart(Part):
    """What a `CorpusReader` gives for one path."""

    def __init__(self, reader: CorpusReader, path: Path) -> None:
        self._reader = reader
        self._path = path
        super().__init__(str(path))

    def __iter__(self) -> Pairs:
        for pair in self._reader.read(self._path):
            if not isinstance(pair, SentencePair):
                raise TaiyakuError(
                    f"{self.name}: {type(self._reader).__name__}.read gave a {type(pair).__name__}. It must give "
                    "SentencePair(line, ja, en) for each record."
                )
            is_marked_rightly = pair.problem or (pair.ja.strip() and pair.en.strip())
            yield (
                pair
                if is_marked_rightly
                else SentencePair.of(pair.line, pair.ja, pair.en, pair.document)
            )


class TablePart(Part):
    """One pair for each row of a table, but for its titles, its headers and its trailing empty
    rows.

    Attributes:
        japanese_first: Whether every row must have its Japanese where the first rows have it.
        seems_split: Whether it is read as tokenised because its first rows are.
    """

    japanese_first = seems_split = False

    def __init__(self, table: Table, columns: Columns, min_score: float | None) -> None:
        self.table = table
        self.columns = columns
        self.min_score = min_score
        self.holds_words = columns.ja in table.word_columns
        self.in_any_languages = self.holds_words or isinstance(table, BarredLines)
        if table.framed or table.note or (columns.width, columns.ja) != (2, 0):
            self.layout = columns.describe(table.note)
        super().__init__(table.name)

    def __iter__(self) -> Pairs:
        blank_rows = []
        for line, cells in self.table.rows([range(self.columns.first_line, sys.maxsize)]):
            if pair := self._pair(line, cells):
                if pair.problem and self.table.ends_loosely and is_blank(cells):
                    blank_rows.append(pair)
                else:
                    yield from blank_rows
                    blank_rows.clear()
                    yield pair

    def scan(self) -> Pairs:
        # For each line that starts no record, the number of the next record.
        self._gaps = array("q")
        self._size = 0
        for pair in self:
            self._size += 1
            while self._size + len(self._gaps) < pair.line:
                self._gaps.append(self._size)
            yield pair

    def _line_of(self, number: int) -> int:
        return number + bisect_right(self._gaps, number) if number <= self._size else sys.maxsize

    def select(self, spans: Spans) -> Pairs:
        rows = self.table.rows(
            [range(self._line_of(span.start), self._line_of(span.stop)) for span in spans]
        )
        return islice(filter(None, starmap(self._pair, rows)), sum(map(len, spans)))

    def _repeats_header(self, line: int, ja: str, en: str) -> bool:
        """Tables that were joined with `cat` each bring their header."""
        names = self.columns.names
        if names and (ja, en) == (names[self.columns.ja], names[self.columns.en]):
            return True
        # In a table without a header, 日本語 beside English is a row of a word list.
        if (not names and ja.isascii() != en.isascii()) or not role_of(ja):
            return False
        match role_of(ja), role_of(en):
            case "en", "ja":
                raise TaiyakuError(
                    f"{self.name}, line {line}: another table starts here, with its sides swapped. Name the tables as "
                    "separate files instead of joining them."
                )
            case "text", "text":
                return (ja + en).isascii() and plain_name(ja) != plain_name(en)
            case roles:
                return roles == ("ja", "en")

    def _is_malformed(self, cells: Cells) -> bool:
        """People leave out a last cell that would be empty.

        A missing earlier one would move the Japanese.
        """
        columns = self.columns
        if len(cells) > columns.width:
            return not is_blank(cells[columns.width :])
        needed = max(columns.ja, columns.en, columns.document or 0, columns.score or 0)
        return len(cells) <= needed or not JAPANESE.search(cells[columns.ja])

    def _problem(self, cells: Cells, ja: str, en: str) -> str | None:
        """The first rows decide how a table is read, and later ones may have been pasted from
        another.
        """
        if self.min_score is not None and self.columns.score is not None:
            score = _number(cells[self.columns.score])
            if not score >= self.min_score:
                return MALFORMED if math.isnan(score) else LOW_SCORE
        if self.japanese_first and not en.isascii() and is_latin(ja) and not JAPANESE.search(ja):
            return SWAPPED if JAPANESE.search(en) and not is_latin(en) else None
        return (
            NOT_TOKENIZED
            if self.seems_split and " " not in ja.strip() and _RUNNING_TEXT.search(ja)
            else None
        )

    def _pair(self, line: int, cells: Cells) -> SentencePair | None:
        columns = self.columns
        if is_blank(cells):
            return SentencePair(line, problem=EMPTY_LINE)
        if len(cells) != columns.width and self._is_malformed(cells):
            return SentencePair(line, problem=MALFORMED)
        ja = cells[columns.ja]
        en = cells[columns.en]
        if (
            len(en) < _LONGEST_HEADER_CELL
            and self.table.framed
            and self._repeats_header(line, ja.strip(), en.strip())
        ):
            return None
        document = None if columns.document is None else cells[columns.document].strip()
        if problem := self._problem(cells, ja, en):
            return SentencePair(line, document=document, problem=problem)
        # Leading spaces stay, so that offsets count from the start of the cell.
        return SentencePair.of(line, ja.rstrip(" "), en.rstrip(" "), document)
