"""What every format gives: numbered rows of cells, and the text that copies each row."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import TypeVar

from taiyaku.corpora.delimited import Rows
from taiyaku.corpora.text import Spans, TextFile

Item = TypeVar("Item")
Copies = Iterator[Sequence[str]]
"""For each line of a table, the text for each of the files that it is copied to."""

UNREADABLE = ["not a record"]
"""The cells of a record that could not be parsed."""


class Table:
    """A file, or a sheet of one. It holds no open file, so it can be pickled.

    Attributes:
        name: What messages call it.
        fields: The columns' names, where the format keeps them apart from the rows.
        framed: Whether titles and headers may stand among the rows.
        ends_loosely: Whether empty rows after the last record are no records.
        note: What the log should say of how it is read.
        word_columns: Those whose text the format itself gives as words.
        delimiter: What stands between its cells, if it is a delimited table.
        bars: What does so in `a ||| b` lines.
        copied_as: The format of its `copies`.
    """

    fields: Sequence[str] | None = None
    framed = False
    ends_loosely = False
    note = ""
    word_columns: Container[int] = ()
    delimiter = ""
    bars: re.Pattern[str] | None = None
    copied_as = "lines of text"

    def __init__(self, text: TextFile) -> None:
        self.text = text
        self.name = text.name

    def rows(self, spans: Spans) -> Rows:
        """The rows that start on the lines of the rising `spans`. Other rows are not parsed."""
        raise NotImplementedError

    def copies(self) -> Copies:
        """A text file's lines are copied as they are, with their ends."""
        with self.text.open() as file:
            for line in file:
                yield [line if line.endswith(("\n", "\r")) else f"{line}\n"]


def numbered_slices(items: Iterable[Item], spans: Spans) -> Iterator[tuple[int, Item]]:
    """The items whose numbers from 1 lie in the rising `spans`."""
    numbered = enumerate(items, 1)
    first = 1
    for span in spans:
        yield from islice(numbered, span.start - first, span.stop - first)
        first = span.stop


def spans_within(spans: Spans, before: int, size: int) -> Spans:
    """What `spans` take of the `size` items that follow `before` others, numbered anew from 1."""
    first = bisect_right(spans, before + 1, key=attrgetter("stop"))
    last = bisect_right(spans, before + size, key=attrgetter("start"))
    return [
        range(max(span.start - before, 1), min(span.stop - before, size + 1))
        for span in spans[first:last]
    ]
