"""The protocol for reading a format of your own."""

import inspect
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, runtime_checkable

from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.storage.fingerprint import fingerprint


@runtime_checkable
class CorpusReader(Protocol):
    """Any class with this method is a reader. Data workers get a pickled copy of it.

    Cached results are used again only while the reader's source file and its attributes stay the same.
    """

    def read(self, path: Path) -> Iterable[SentencePair]:
        """The records of the file or folder `path`, in the same order on every call.

        A record with an empty side, or with a `problem`, is skipped and keeps its place in the output.
        """
        ...


def _state(value: object) -> object:
    """JSON for an attribute that is the same in every process, as a default `repr` or a set's order would not be."""
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__qualname__
    if type(value).__repr__ is object.__repr__:
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return [type(value).__qualname__, getattr(value, "__dict__", slots)]
    return repr(value)


def reader_identity(reader: CorpusReader) -> str:
    """A digest of the reader's class, its attributes, and the files that define it and its bases."""
    sources = []
    for kind in type(reader).__mro__:
        # Built-in classes and those typed into a notebook have no file.
        with suppress(TypeError, OSError):
            sources.append(Path(inspect.getfile(kind)))
    state = json.dumps(getattr(reader, "__dict__", reader), default=_state, skipkeys=True)
    return fingerprint(type(reader).__qualname__, state, files=filter(Path.is_file, sources))
