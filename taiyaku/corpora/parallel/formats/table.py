"""What every format gives: numbered rows of cells."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from taiyaku.corpora.delimited import Row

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
    """

    name: str
    fields: list[str] | None = None
    framed = False
    ends_loosely = True
    note = ""

    def rows(self, spans: Sequence[range]) -> Iterator[Row]:
        """The rows that start on the lines of the rising `spans`. Other rows are not parsed."""
        raise NotImplementedError

    def holds_words(self, column: int) -> bool:
        """Whether the format itself says that the column's text is split into words."""
        return False


def numbered_slices(items: Sequence[Item], spans: Iterable[range]) -> Iterator[tuple[int, Item]]:
    """The items whose numbers from 1 lie in `spans`."""
    for span in spans:
        yield from enumerate(items[span.start - 1 : span.stop - 1], span.start)
