"""Japanese text in a field of JSON Lines or of a table, with the record's other fields."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from taiyaku.corpora.delimited import HEAD_ROWS, is_blank
from taiyaku.corpora.parallel.formats.files import RECORD_SUFFIXES, open_tables
from taiyaku.corpora.parallel.formats.records import RecordTable, flat_fields, json_record
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.headers import DOCUMENT_NAMES, plain_name, role_of
from taiyaku.corpora.text import EVERY_LINE, TextFile, format_suffix
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.workers import blocks_of

_SPEAKER_NAMES = ("jaspeaker", "speaker", "話者", "発言者")
_DIALOGUE_NAMES = ("dialogue", "dialogueid", "conversation", "conversationid", *DOCUMENT_NAMES[:-1])
_MOST_TURNS = 200

Fields = dict[str, Any]


@dataclass(frozen=True)
class TextRecord:
    line: int
    fields: Fields
    text: str
    speaker: str | None


def holds_records(text: TextFile) -> bool:
    """By the file's name, or because it begins as JSON does."""
    if format_suffix(text.path) in RECORD_SUFFIXES:
        return True
    lines = list(islice(filter(None, map(str.strip, text)), 2))
    return bool(lines) and (isinstance(json_record(lines[0]), dict) or "".join(lines).startswith(("[{", '{"')))


def _rows(table: Table, field: str | None) -> Iterator[tuple[int, Fields]]:
    """A first row names the columns if it holds `field` or a usual name. Else they are numbered from 1."""
    rows = (row for row in table.rows([EVERY_LINE]) if not is_blank(row[1]))
    head = list(islice(rows, 3))
    width = max((len(cells) for _, cells in head), default=0)
    top = next((n for n, (_, cells) in enumerate(head) if len(cells) == width), 0)
    is_header = width and any(role_of(cell) or (cell == field and not cell.isdecimal()) for cell in head[top][1])
    header = head[top][1] if is_header else []
    for line, cells in chain(head[top + 1 :] if header else head, rows):
        fields: Fields = {}
        for n, cell in enumerate(cells):
            name = header[n] if n < len(header) else ""
            fields[name if name and name not in fields else str(n + 1)] = cell
        if cells != header:
            yield line, fields


class TextRecords:
    """Without a `field`, the text is in the one whose name says so, or else in the one with the most Japanese."""

    def __init__(self, path: Path, encoding: str, field: str | None, speaker_field: str | None) -> None:
        self._tables, self._named = open_tables(path, encoding), field
        head = [flat_fields(fields) for _, fields in islice(self._fields(), HEAD_ROWS)]
        japanese = Counter[str]()
        for name, value in (item for fields in head for item in fields.items()):
            japanese[name] += len(JAPANESE.findall(value)) if isinstance(value, str) else 0
        for wanted in (name for name in (field, speaker_field) if name is not None and name not in japanese):
            raise TaiyakuError(f"{self._tables[0].name} has no field {wanted}. It has {', '.join(japanese)}.")
        self._speaker = speaker_field or self._first_of(_SPEAKER_NAMES, list(japanese))
        self._dialogue = self._first_of(_DIALOGUE_NAMES, list(japanese))
        ranked = [name for name, count in japanese.most_common() if count and name != self._speaker]
        self.field = field or next((name for name in ranked if role_of(name) in ("ja", "text")), [*ranked, ""][0])
        self.choice = self.field, self._speaker

    @staticmethod
    def _first_of(wanted: Sequence[str], names: list[str]) -> str | None:
        return next((name for plain in wanted for name in names if plain_name(name) == plain), None)

    def _fields(self) -> Iterator[tuple[int, Fields]]:
        for table in self._tables:
            if not isinstance(table, RecordTable):
                yield from _rows(table, self._named)
                continue
            for line, record in table.records([EVERY_LINE]):
                if not isinstance(record, dict):
                    raise TaiyakuError(f"{table.name}, record {line}: it is not a JSON object. Mend or remove it.")
                if record:
                    yield line, record

    def _record(self, line: int, fields: Fields) -> TextRecord:
        flat = flat_fields(fields)
        if self.field not in flat and any(JAPANESE.search(value) for value in flat.values() if isinstance(value, str)):
            raise TaiyakuError(f"{self._tables[0].name}, record {line}: it has no field {self.field}. Mend it.")
        text, speaker = flat.get(self.field), flat.get(self._speaker or "")
        name = None if speaker in (None, "") else str(speaker)
        return TextRecord(line, fields, text if isinstance(text, str) else "", name)

    def __iter__(self) -> Iterator[list[TextRecord]]:
        """Each record alone or, if there are speakers, the turns of each dialogue."""
        records = (self._record(*record) for record in self._fields())
        for _, own in groupby(records, lambda record: record.fields.get(self._dialogue or "")):
            yield from blocks_of(own, _MOST_TURNS if self._speaker else 1)
