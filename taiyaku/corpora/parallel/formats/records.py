"""Formats whose records have named fields, and JSON and JSON Lines among them."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from taiyaku.corpora.delimited import HEAD_ROWS, Row, is_blank
from taiyaku.corpora.parallel.formats.table import UNREADABLE, Table, numbered_slices
from taiyaku.corpora.text import EVERY_LINE, TextFile
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.tokenizers import INNER_SPACE

Record = tuple[int, object]
"""A record's number from 1, and its parsed value."""

# A JSON document is parsed whole, at several times its size in memory.
_LARGEST_JSON = 500_000_000


def flat_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Nested fields are called `outer.inner`, but those of `translation` keep their names."""
    fields = dict(record)
    for outer, value in record.items():
        if isinstance(value, dict):
            fields |= value if outer == "translation" else {f"{outer}.{key}": inner for key, inner in value.items()}
    return fields


def _is_word_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if _is_word_list(value):
        # An empty word would vanish, and shift the indices after it.
        return " ".join(word.strip(" ").replace(" ", INNER_SPACE) or INNER_SPACE for word in value)
    # NaN, which is pandas' missing value, is the one number that differs from itself.
    return "" if value is None or value != value or isinstance(value, dict | list) else str(value)


class RecordTable(Table):
    """The fields of the first records are the columns. Records that are lists have no names."""

    def __init__(self, name: str) -> None:
        self.name = name
        head = [record for _, record in islice(self.records([EVERY_LINE]), HEAD_ROWS)]
        named = [flat_fields(record) for record in head if isinstance(record, dict) and record]
        if len(named) >= sum(isinstance(record, list) for record in head):
            self.fields = list(dict.fromkeys(key for record in named for key in record))
        self._word_lists = {
            index
            for record in head
            for index, value in enumerate(self._values(record) or ())
            if value and _is_word_list(value)
        }

    def holds_words(self, column: int) -> bool:
        return column in self._word_lists

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        raise NotImplementedError

    def _values(self, record: object) -> list[Any] | None:
        if self.fields is None:
            return record if isinstance(record, list) else [] if record == {} else None
        return list(map(flat_fields(record).get, self.fields)) if isinstance(record, dict) else None

    def rows(self, spans: Sequence[range]) -> Iterator[Row]:
        for number, record in self.records(spans):
            values = self._values(record)
            cells = UNREADABLE if values is None else list(map(_cell, values))
            # A record whose fields have other names than the first ones' must not pass for an empty line.
            renamed = (
                isinstance(record, dict)
                and is_blank(cells)
                and not is_blank(list(map(_cell, flat_fields(record).values())))
            )
            yield number, UNREADABLE if renamed else cells


class RecordFile(RecordTable):
    """Records in one file, of which an empty one at the end is still a record."""

    ends_loosely = False

    def __init__(self, file: TextFile) -> None:
        self.file = file
        super().__init__(file.name)


def _parse(text: str) -> object:
    value = json.loads(text)
    if "\\ud" in text or "\\uD" in text:
        # Half a surrogate pair is valid JSON, but no tokeniser takes it.
        json.dumps(value, ensure_ascii=False).encode()
    return value


def json_record(line: str) -> object:
    """None for a line that is not JSON."""
    try:
        return _parse(line) if line.strip() else {}
    except (ValueError, RecursionError):
        return None


class JsonLines(RecordFile):
    ends_loosely = True

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        return ((number, json_record(line)) for number, line in self.file.numbered(spans))


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _object_records(document: dict[str, Any]) -> list[Any]:
    """The records of each layout that pandas writes, or of a list under some key."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else None for row in document["data"]]
    if tables := [value for value in values if _is_table(value)]:
        return [document] if "conversation" in document else [record for table in tables for record in table]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if "translation" in document or not all(isinstance(value, dict) for value in values):
        return [document]
    # By column, some value has no Japanese at all. By row, each is a pair and has some.
    if all(JAPANESE.search("".join(map(_cell, value.values()))) for value in values) and not all(
        key.isdecimal() for value in values for key in value
    ):
        return values
    labels = dict.fromkeys(label for column in values for label in column)
    return [{name: column.get(label) for name, column in document.items()} for label in labels]


class JsonDocument(RecordFile):
    """An array of records or of BSD's dialogues, or an object that holds a table."""

    def _load(self) -> object:
        with self.file.open_bytes() as file:
            if sum(map(len, islice(iter(lambda: file.read(10**6), b""), _LARGEST_JSON // 10**6 + 1))) > _LARGEST_JSON:
                raise TaiyakuError(f"{self.name} is over {_LARGEST_JSON // 10**6} MB of JSON. Save it as JSON Lines.")
        with self.file.open() as file:
            text = file.read().removeprefix("\ufeff")
        try:
            return _parse(text) if text.strip() else []
        except (ValueError, RecursionError) as error:
            raise TaiyakuError(f"{self.name} is not valid JSON: {error}. Mend it, or export it again.") from None

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        document, records = self._load(), list[object]()
        items = _object_records(document) if isinstance(document, dict) else document
        for item in items if isinstance(items, list) else ():
            if isinstance(item, dict) and isinstance(turns := item.get("conversation"), list):
                records += [{"document": item.get("id"), **turn} if isinstance(turn, dict) else turn for turn in turns]
            else:
                records.append(item)
        return numbered_slices(records, spans)
