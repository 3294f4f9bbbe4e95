"""The protocol for reading a format of your own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

from taiyaku.corpora.parallel.pairs import SentencePair


@runtime_checkable
class CorpusReader(Protocol):
    """Any class with this method is a reader. Data workers get a pickled copy of it.

    Cached results are used again only while the reader's source file and its attributes stay the
    same.
    """

    def read(self, path: Path) -> Iterable[SentencePair]:
        """The records of the file or folder `path`, in the same order on every call.

        A record with an empty side, or with a `problem`, is skipped and keeps its place in the
        output.
        """
        ...
