"""Reading a word list: Japanese words, their glosses in any language, and each gloss's sense."""

from collections.abc import Iterator
from enum import IntFlag, auto
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.files import RECORD_SUFFIXES
from taiyaku.corpora.parallel.headers import plain_name
from taiyaku.corpora.prose.records import TextRecord, TextRecords
from taiyaku.corpora.text import AUTO, format_suffix
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint


class Mark(IntFlag):
    """What a list says of a word in one of its senses."""

    COMMON = auto()
    OLD = auto()
    RARE = auto()
    RUDE = auto()
    INFORMAL = auto()
    POLITE = auto()


AVOIDED = Mark.OLD | Mark.RARE | Mark.RUDE
_LIST_COLUMNS = {"gloss", "sense", "synset", "marks"}
_HEADER_WITHIN = 5


class Gloss(NamedTuple):
    """One row of a list. Its `word` or its `text` is empty if the row cannot be used.

    Attributes:
        sense: The same for all the glosses of one of the word's meanings.
        synset: The same for all the words that have one meaning, as in WordNet.
        field: Such as law or computing.
    """

    line: int
    word: str
    text: str
    is_english: bool = True
    sense: str = ""
    synset: str = ""
    field: str = ""
    marks: int = 0


def _cells(record: TextRecord) -> dict[str, str]:
    """A missing value is None or NaN, and only NaN differs from itself."""
    return {
        plain_name(name): str(value).strip()
        for name, value in record.fields.items()
        if value is not None and value == value
    }


def _records(path: Path) -> Iterator[TextRecord]:
    return chain.from_iterable(TextRecords(path, AUTO, None, None))


def _has_senses(path: Path) -> bool:
    """Whether its header names a column that a table of sentence pairs does not have."""
    if format_suffix(path) not in RECORD_SUFFIXES or not path.is_file():
        return False
    for record in islice(_records(path), _HEADER_WITHIN):
        cells = _cells(record)
        if cells.keys() & _LIST_COLUMNS:
            return True
        if len(set(map(plain_name, cells.values())) & _LIST_COLUMNS) > 1:
            raise TaiyakuError(
                f"{path}, line {record.line}: a header takes one row. "
                "Remove the row above this one."
            )
    return False


class WordList:
    """A table with a column `gloss`, or else words and their English in any parallel format."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._pairs = None if _has_senses(path) else ParallelCorpus(path)
        if self._pairs:
            self._pairs.require_japanese("A dictionary")
        self.fingerprint = self._pairs.fingerprint if self._pairs else fingerprint(files=[path])
        if not any(gloss.word and gloss.text for gloss in self):
            raise TaiyakuError(
                f"{path} has no Japanese word with a gloss. "
                "Its header needs the columns ja and gloss."
            )

    def _marks(self, names: str, line: int) -> int:
        try:
            return sum({Mark[name].value for name in names.replace(",", " ").upper().split()})
        except KeyError as error:
            known = ", ".join(Mark.__members__).lower()
            raise TaiyakuError(
                f"{self.path}, line {line}: {error.args[0].lower()} is no mark. "
                f"The marks are {known}."
            ) from None

    def _gloss(self, record: TextRecord) -> Gloss:
        cells = _cells(record)
        language = cells.get("language", "").lower().replace("_", "-").partition("-")[0]
        return Gloss(
            line=record.line,
            word=record.text.strip(),
            text=cells.get("gloss", cells.get("en", "")),
            is_english=language in ("", "en", "eng", "english"),
            sense=cells.get("sense", ""),
            synset=cells.get("synset", ""),
            field=cells.get("field", ""),
            marks=self._marks(cells.get("marks", ""), record.line),
        )

    def __iter__(self) -> Iterator[Gloss]:
        if self._pairs:
            return (Gloss(pair.line, pair.ja, pair.en) for pair in self._pairs)
        return map(self._gloss, _records(self.path))
