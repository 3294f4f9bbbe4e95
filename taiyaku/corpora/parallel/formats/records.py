"""Formats whose records have named fields, and JSON and JSON Lines among them."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from taiyaku.corpora.delimited import HEAD_ROWS, Rows, is_blank
from taiyaku.corpora.parallel.formats.table import UNREADABLE, Copies, Table, numbered_slices
from taiyaku.corpora.text import EVERY_LINE, Spans, TextFile, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.tokenizers import INNER_SPACE

Records = Iterator[tuple[int, Any]]
"""Each record's number from 1, and its parsed value."""

# A JSON document is parsed whole, at several times its size in memory.
_LARGEST_JSON_MB = 500


def flat_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Nested fields are called `outer.inner`, but those of `translation` keep their names."""
    fields = dict(record)
    for outer, value in record.items():
        if isinstance(value, dict):
            prefix = "" if outer == "translation" else f"{outer}."
            fields |= {prefix + key: inner for key, inner in value.items()}
    return fields


def _all_are(kind: type, values: Iterable) -> bool:
    return all(isinstance(value, kind) for value in values)


def is_list_of(kind: type, value: object) -> bool:
    """False for an empty list."""
    return isinstance(value, list) and bool(value) and _all_are(kind, value)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if is_list_of(str, value):
        # An empty word would vanish, and shift the indices after it.
        return " ".join(word.strip(" ").replace(" ", INNER_SPACE) or INNER_SPACE for word in value)
    # NaN, which is pandas' missing value, is the one number that differs from itself.
    return "" if value is None or value != value or isinstance(value, dict | list) else str(value)


class RecordTable(Table):
    """The fields of the first records are the columns. Records that are lists have no names."""

    copied_as = "JSON Lines"

    def __init__(self, text: TextFile) -> None:
        super().__init__(text)
        head = [record for _, record in islice(self.records([EVERY_LINE]), HEAD_ROWS)]
        named = [flat_fields(record) for record in head if isinstance(record, dict) and record]
        if len(named) >= sum(isinstance(record, list) for record in head):
            self.fields = list(dict.fromkeys(chain(*named)))
        self.word_columns = {
            column
            for record in head
            for column, value in enumerate(self._values(record))
            if is_list_of(str, value)
        }

    def records(self, spans: Spans) -> Records:
        raise NotImplementedError

    def _values(self, record: Any) -> list:
        if self.fields is None:
            return record if isinstance(record, list) or record == {} else UNREADABLE
        if not isinstance(record, dict):
            return UNREADABLE
        fields = flat_fields(record)
        values = list(map(fields.get, self.fields))
        # A record with other names than the first ones' must not pass for an empty line.
        is_renamed = is_blank(map(_cell, values)) and not is_blank(map(_cell, fields.values()))
        return UNREADABLE if is_renamed else values

    def rows(self, spans: Spans) -> Rows:
        for number, record in self.records(spans):
            yield number, list(map(_cell, self._values(record)))

    def copies(self) -> Copies:
        return ([json_line(record)] for _, record in self.records([EVERY_LINE]))


def _parse(text: str) -> object:
    if not text.strip():
        return {}
    value = json.loads(text)
    if "\\ud" in text or "\\uD" in text:
        # Half a surrogate pair is valid JSON, but no tokeniser takes it.
        json_line(value).encode()
    return value


def json_record(line: str) -> object:
    """None for a line that is not JSON."""
    try:
        return _parse(line)
    except (ValueError, RecursionError):
        return None


class JsonLines(RecordTable):
    ends_loosely = True
    copies = Table.copies

    def records(self, spans: Spans) -> Records:
        return ((number, json_record(line)) for number, line in self.text.numbered(spans))


def _object_records(document: dict) -> list:
    """The records of each layout that pandas writes, or of a list under some key."""
    values = list(document.values())
    match document:
        case {"columns": [*names], "data": [*rows]}:
            return [
                dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else None
                for row in rows
            ]
        case {"conversation": [{}, *_]} | {"translation": {}}:
            return [document]
    if records := [record for value in values if is_list_of(dict, value) for record in value]:
        return records
    if _all_are(list, values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not _all_are(dict, values):
        return [document]
    labels = dict.fromkeys(chain(*values))
    # By column, some value has no Japanese at all. By row, each is a pair and has some.
    are_pairs = all(JAPANESE.search("".join(map(_cell, value.values()))) for value in values)
    if are_pairs and not all(map(str.isdecimal, labels)):
        return values
    return [{name: column.get(label) for name, column in document.items()} for label in labels]


def _turns(record: object) -> list:
    """The turns of one of BSD's dialogues. Any other record is alone."""
    match record:
        case {"conversation": [*turns], **dialogue}:
            return [
                {"document": dialogue.get("id"), **turn} if isinstance(turn, dict) else turn
                for turn in turns
            ]
    return [record]


class JsonDocument(RecordTable):
    """An array of records or of BSD's dialogues, or an object that holds a table."""

    def records(self, spans: Spans) -> Records:
        with self.text.open_bytes() as stream:
            stream.seek(_LARGEST_JSON_MB * 10**6)
            if stream.read(1):
                raise TaiyakuError(
                    f"{self.name} is over {_LARGEST_JSON_MB} MB of JSON. Save it as JSON Lines."
                )
        with self.text.open() as file:
            content = file.read().removeprefix("\ufeff")
        try:
            document = _parse(content)
        except (ValueError, RecursionError) as error:
            raise TaiyakuError(
                f"{self.name} is not valid JSON: {error}. Mend it, or export it again."
            ) from None
        if isinstance(document, dict):
            document = _object_records(document)
        records = document if isinstance(document, list) else []
        return numbered_slices(chain.from_iterable(map(_turns, records)), spans)
