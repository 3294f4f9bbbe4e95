"""What every format gives: numbered rows of cells."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import TypeVar

from taiyaku.corpora.delimited import Rows
from taiyaku.corpora.text import Spans

Item = TypeVar("Item")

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
    """

    name: str
    fields: list[str] | None = None
    framed = False
    ends_loosely = True
    note = ""
    word_columns: Container[int] = ()

    def rows(self, spans: Spans) -> Rows:
        """The rows that start on the lines of the rising `spans`. Other rows are not parsed."""
        raise NotImplementedError


def numbered_slices(items: Iterable[Item], spans: Spans) -> Iterator[tuple[int, Item]]:
    """The items whose numbers from 1 lie in the rising `spans`."""
    numbered = enumerate(items, 1)
    first = 1
    for span in spans:
        yield from islice(numbered, span.start - first, span.stop - first)
        first = span.stop


def spans_within(spans: Spans, before: int, size: int) -> Iterator[range]:
    """What `spans` take of the `size` items that follow `before` others, numbered anew from 1."""
    first = bisect_right(spans, before + 1, key=attrgetter("stop"))
    last = bisect_right(spans, before + size, key=attrgetter("start"))
    for span in spans[first:last]:
        yield range(max(span.start - before, 1), min(span.stop - before, size + 1))
