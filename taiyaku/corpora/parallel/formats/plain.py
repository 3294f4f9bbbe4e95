"""Plain text: tables with separators, `a ||| b` lines, a file for each side, and JParaCrawl's
archive.
"""

import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

from taiyaku.corpora.delimited import HEAD_ROWS, Rows, find_dialect
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.lines import BARS
from taiyaku.corpora.text import Spans, TextFile, format_suffix, open_bytes
from taiyaku.errors import TaiyakuError

JPARACRAWL_FILE = "en-ja.bicleaner05.txt"
_TIGHT_BARS = re.compile(r"\|\|\|")


class DelimitedTable(Table):
    framed = True

    def __init__(self, text: TextFile, head: list[str]) -> None:
        self.name = text.name
        self._text = text
        self.dialect = find_dialect(head, format_suffix(text.path))

    def rows(self, spans: Spans) -> Rows:
        return self.dialect.rows(self._text.numbered(spans), self.name)


class BarredLines(Table):
    """Every line is a record."""

    ends_loosely = False

    def __init__(self, text: TextFile, bars: re.Pattern[str]) -> None:
        self.name = text.name
        self._text = text
        self._bars = bars

    def rows(self, spans: Spans) -> Rows:
        for number, line in self._text.numbered(spans):
            yield number, [cell.strip(" \t") for cell in self._bars.split(line)]


def text_table(text: TextFile) -> Table:
    """`a ||| b` lines if most lines have bars, and else a table, which may mention them."""
    head = list(islice(text, HEAD_ROWS))
    spaced = tight = tabbed = 0
    for line in filter(None, head):
        if BARS.search(line):
            spaced += 1
        elif "\t" in line or format_suffix(text.path) == ".csv":
            tabbed += 1
        else:
            tight += "|||" in line
    if spaced + tight > tabbed:
        return BarredLines(text, BARS if spaced > tight else _TIGHT_BARS)
    return DelimitedTable(text, head)


class TwoFiles(Table):
    """Line n of one file translates line n of the other."""

    ends_loosely = False

    def __init__(self, ja: TextFile, en: TextFile) -> None:
        self.name = ja.name
        self.fields = ["ja", "en"]
        self._ja = ja
        self._en = en

    def rows(self, spans: Spans) -> Rows:
        for ja, en in zip_longest(self._ja.numbered(spans), self._en.numbered(spans)):
            if ja and en:
                yield ja[0], [ja[1], en[1]]
            # An editor may leave empty lines at the end of one file.
            elif (ja or en)[1].strip():
                counts = [sum(1 for _ in side) for side in (self._ja, self._en)]
                raise TaiyakuError(
                    f"{self._ja.name} has {counts[0]} lines but {self._en.name} has {counts[1]}. Line n of one must "
                    "translate line n of the other."
                )


class ArchivedText(TextFile):
    """JParaCrawl, read from its archive without unpacking anything."""

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        with open_bytes(self.path) as file, tarfile.open(fileobj=file, mode="r:") as archive:
            for member in archive:
                if Path(member.name).name == JPARACRAWL_FILE and (
                    text := archive.extractfile(member)
                ):
                    yield text
                    return
        raise TaiyakuError(
            f"{self.name} does not hold {JPARACRAWL_FILE}. Unpack it and name the corpus file."
        )
