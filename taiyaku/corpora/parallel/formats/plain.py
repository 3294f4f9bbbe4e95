"""Plain text: delimited tables, `a ||| b` lines, a file for each side, and JParaCrawl's archive."""

import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, zip_longest
from operator import add
from pathlib import Path
from typing import IO

from taiyaku.corpora.delimited import HEAD_ROWS, Rows, find_delimiter, row_parser
from taiyaku.corpora.parallel.formats.table import Copies, Table
from taiyaku.corpora.parallel.lines import BARS
from taiyaku.corpora.text import Spans, TextFile, format_suffix
from taiyaku.errors import TaiyakuError

JPARACRAWL_FILE = "en-ja.bicleaner05.txt"


def _find_bars(head: list[str], suffix: str) -> re.Pattern[str] | None:
    """The bars that most lines have. A table may mention bars too, and then has none."""
    spaced = tight = tabbed = 0
    for line in filter(None, head):
        if BARS.search(line):
            spaced += 1
        elif "\t" in line or suffix == ".csv":
            tabbed += 1
        else:
            tight += "|||" in line
    if spaced + tight <= tabbed:
        return None
    return BARS if spaced > tight else re.compile(r"\|\|\|")


class TextTable(Table):
    """A delimited table, or `a ||| b` lines, of which every one is a record."""

    def __init__(self, text: TextFile) -> None:
        super().__init__(text)
        head = list(islice(text, HEAD_ROWS))
        suffix = format_suffix(text.path)
        self.bars = _find_bars(head, suffix)
        if not self.bars:
            self.framed = self.ends_loosely = True
            self.delimiter = find_delimiter(head, suffix)
            self._parse = row_parser(head, self.delimiter, self.name)

    def rows(self, spans: Spans) -> Rows:
        lines = self.text.numbered(spans)
        if not self.bars:
            return self._parse(lines)
        return ((n, [cell.strip(" \t") for cell in self.bars.split(line)]) for n, line in lines)


class TwoFiles(Table):
    """Line n of one file translates line n of the other."""

    fields = "ja", "en"
    copied_as = "two files"

    def __init__(self, ja: TextFile, en: TextFile) -> None:
        super().__init__(ja)
        self._en = en

    def rows(self, spans: Spans) -> Rows:
        for ja, en in zip_longest(self.text.numbered(spans), self._en.numbered(spans)):
            if ja and en:
                yield ja[0], [ja[1], en[1]]
            # An editor may leave empty lines at the end of one file.
            elif (ja or en)[1].strip():
                ja_lines, en_lines = (sum(1 for _ in side) for side in (self.text, self._en))
                raise TaiyakuError(
                    f"{self.name} has {ja_lines} lines but {self._en.name} has {en_lines}. "
                    "Line n of one must translate line n of the other."
                )

    def copies(self) -> Copies:
        return map(add, super().copies(), Table(self._en).copies())


class ArchivedText(TextFile):
    """JParaCrawl, read from its archive without unpacking anything."""

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        with super().open_bytes() as file, tarfile.open(fileobj=file, mode="r:") as archive:
            for member in archive:
                is_corpus = Path(member.name).name == JPARACRAWL_FILE
                if is_corpus and (text := archive.extractfile(member)):
                    yield text
                    return
        raise TaiyakuError(
            f"{self.name} does not hold {JPARACRAWL_FILE}. Unpack it and name the corpus file."
        )
