"""The records of one table, or of a user's reader: all of them, or only those that are asked for."""

import math
import re
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from taiyaku.corpora.delimited import is_blank
from taiyaku.corpora.parallel.columns import COLUMN_OPTIONS, Columns
from taiyaku.corpora.parallel.formats.plain import BarredLines
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.headers import plain_name, role_of
from taiyaku.corpora.parallel.pairs import EMPTY_LINE, LOW_SCORE, MALFORMED, NOT_TOKENIZED, SWAPPED, SentencePair
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import is_latin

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
        in_any_languages: Whether its sides, if tokenised, are kept as they stand and need not be Japanese and English.
        holds_words: Whether its format says that it is tokenised.
    """

    name: str
    in_any_languages = False
    holds_words = False

    def __iter__(self) -> Iterator[SentencePair]:
        raise NotImplementedError

    @cached_property
    def head(self) -> list[SentencePair]:
        """The first usable pairs."""
        return list(islice((pair for pair in self if not pair.problem), _HEAD_PAIRS))

    def layout(self) -> str:
        """What was decided about it, for the log."""
        return ""

    def scan(self) -> Iterator[SentencePair]:
        """Every record, noting what `select` needs."""
        return iter(self)

    def select(self, spans: Sequence[range], size: int) -> Iterator[SentencePair]:
        """The records with these rising indices, of the `size` that `scan` gave."""
        raise NotImplementedError


class TablePart(Part):
    """One pair for each row of a table, but for its titles, its headers and its trailing empty rows.

    Attributes:
        japanese_first: Whether every row must have its Japanese where the first rows have it.
        seems_split: Whether it is read as tokenised because its first rows are.
    """

    japanese_first = seems_split = False

    def __init__(self, table: Table, columns: Columns, min_score: float | None) -> None:
        self.name, self.table, self.columns, self.min_score = table.name, table, columns, min_score
        # Where a record is not on the line after the last: its index from 0, and its line.
        self._indices, self._lines = array("q"), array("q")
        self.in_any_languages = isinstance(table, BarredLines) or table.holds_words(columns.ja)
        self.holds_words = table.holds_words(columns.ja)

    def layout(self) -> str:
        columns = self.columns
        if not (self.table.framed or self.table.note) and (columns.width, columns.ja, columns.en) == (2, 0, 1):
            return ""
        rivals = " or ".join(map(columns.label, columns.rivals))
        return f"{columns}{self.table.note}" + f". A side might also be {rivals}: choose with {COLUMN_OPTIONS}" * bool(
            rivals
        )

    def __iter__(self) -> Iterator[SentencePair]:
        blank_lines: list[int] = []
        for line, cells in self.table.rows([range(self.columns.first_line, sys.maxsize)]):
            if (pair := self._pair(line, cells)) is None:
                continue
            if pair.problem == EMPTY_LINE and self.table.ends_loosely and is_blank(cells):
                blank_lines.append(line)
                continue
            if blank_lines:
                yield from (SentencePair(blank, problem=EMPTY_LINE) for blank in blank_lines)
                blank_lines.clear()
            yield pair

    def scan(self) -> Iterator[SentencePair]:
        self._indices, self._lines, expected = array("q"), array("q"), 0
        for index, pair in enumerate(self):
            if pair.line != expected:
                self._indices.append(index)
                self._lines.append(pair.line)
            expected = pair.line + 1
            yield pair

    def _line_of(self, index: int) -> int:
        run = bisect_right(self._indices, index) - 1
        return self._lines[run] + index - self._indices[run]

    def select(self, spans: Sequence[range], size: int) -> Iterator[SentencePair]:
        lines = [range(self._line_of(s.start), self._line_of(s.stop) if s.stop < size else sys.maxsize) for s in spans]
        pairs = (self._pair(line, cells) for line, cells in self.table.rows(lines))
        return islice(filter(None, pairs), sum(map(len, spans)))

    def _repeats_header(self, line: int, cells: list[str]) -> bool:
        """Tables that were joined with `cat` each bring their header."""
        columns = self.columns
        sides = cells[columns.ja].strip(), cells[columns.en].strip()
        if columns.names and sides == (columns.names[columns.ja].strip(), columns.names[columns.en].strip()):
            return True
        # In a table without a header, 日本語 beside English is a row of a word list.
        if (not columns.names and sides[0].isascii() != sides[1].isascii()) or not (role := role_of(sides[0])):
            return False
        roles = role, role_of(sides[1])
        if roles == ("en", "ja"):
            raise TaiyakuError(
                f"{self.name}, line {line}: another table starts here, with its sides swapped. Name the tables as "
                "separate files instead of joining them."
            )
        untranslated = plain_name(sides[0]) == plain_name(sides[1])
        return roles == ("ja", "en") or (roles == ("text", "text") and "".join(sides).isascii() and not untranslated)

    def _lacks_only_notes(self, cells: list[str]) -> bool:
        """People leave out a last cell that would be empty. A missing earlier one would move the Japanese."""
        columns = self.columns
        needed = max(columns.ja, columns.en, columns.document or 0, columns.score or 0)
        return len(cells) > needed and bool(JAPANESE.search(cells[columns.ja]))

    def _change_of_layout(self, ja: str, en: str) -> str | None:
        """The first rows decide how a table is read, and later ones may have been pasted from another."""
        if self.japanese_first and not en.isascii() and is_latin(ja) and not JAPANESE.search(ja):
            return SWAPPED if JAPANESE.search(en) and not is_latin(en) else None
        return NOT_TOKENIZED if self.seems_split and " " not in ja.strip() and _RUNNING_TEXT.search(ja) else None

    def _pair(self, line: int, cells: list[str]) -> SentencePair | None:
        columns = self.columns
        if len(cells) != columns.width:
            if is_blank(cells):
                return SentencePair(line, problem=EMPTY_LINE)
            if not (is_blank(cells[columns.width :]) if len(cells) > columns.width else self._lacks_only_notes(cells)):
                return SentencePair(line, problem=MALFORMED)
        ja, en = cells[columns.ja], cells[columns.en]
        if len(en) < _LONGEST_HEADER_CELL and self.table.framed and self._repeats_header(line, cells):
            return None
        document = None if columns.document is None else cells[columns.document].strip()
        if self.min_score is not None and columns.score is not None and not is_blank(cells):
            score = _number(cells[columns.score])
            if not score >= self.min_score:
                return SentencePair(line, document=document, problem=MALFORMED if math.isnan(score) else LOW_SCORE)
        if problem := self._change_of_layout(ja, en):
            return SentencePair(line, document=document, problem=problem)
        # Leading spaces stay, so that offsets count from the start of the cell.
        pair = SentencePair.of(line, ja.rstrip(" "), en.rstrip(" "), document)
        return SentencePair(line, problem=EMPTY_LINE) if pair.problem and is_blank(cells) else pair


class ReaderPart(Part):
    """What a `CorpusReader` gives for one path."""

    def __init__(self, reader: CorpusReader, path: Path) -> None:
        self.name, self._reader, self._path = str(path), reader, path

    def _checked(self, pair: SentencePair) -> SentencePair:
        if not isinstance(pair, SentencePair):
            raise TaiyakuError(
                f"{self.name}: {type(self._reader).__name__}.read gave a {type(pair).__name__}. It must give "
                "SentencePair(line, ja, en) for each record."
            )
        return pair if pair.problem else SentencePair.of(pair.line, pair.ja, pair.en, pair.document)

    def __iter__(self) -> Iterator[SentencePair]:
        return map(self._checked, self._reader.read(self._path))

    def select(self, spans: Sequence[range], size: int) -> Iterator[SentencePair]:
        """A reader cannot seek, so the other records are read and passed over."""
        pairs, done = iter(self._reader.read(self._path)), 0
        for span in spans:
            yield from map(self._checked, islice(pairs, span.start - done, span.stop - done))
            done = span.stop
