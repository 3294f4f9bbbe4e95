"""Japanese text in a field of JSON Lines or of a table, with the record's other fields."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice, pairwise, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from taiyaku.corpora.delimited import HEAD_ROWS, is_blank
from taiyaku.corpora.parallel.formats.files import RECORD_SUFFIXES, open_tables
from taiyaku.corpora.parallel.formats.records import RecordTable, flat_fields, json_record
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.frame import HEADER_WITHIN, is_header_of_records
from taiyaku.corpora.parallel.headers import plain_name, role_of
from taiyaku.corpora.prose.reading import is_word
from taiyaku.corpora.text import EVERY_LINE, TextFile, format_suffix
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.sentences import ends_sentence
from taiyaku.workers import blocks_of

_SPEAKER_NAMES = ("jaspeaker", "speaker", "話者", "発言者")
_DIALOGUE_NAMES = """dialog dialogue conv convo conversation chat session thread talk call meeting
ticket room episode scene scenario 会話 対話 通話 会議 セッション スレッド チャット""".split()  # noqa: SIM905
_ID_ENDING = re.compile("(?:u?u?id|idx|index|no|num|number|key|番号)$")
_MOST_TURNS = 200

Fields = dict[str, Any]


class TextRecord(NamedTuple):
    """`skipped` says that its field holds something other than text. Its `text` is then empty."""

    line: int
    fields: Fields
    text: str
    speaker: str | None = None
    skipped: bool = False
    dialogue: object = None


def holds_records(text: TextFile) -> bool:
    """By the file's name, or because it begins as JSON does."""
    if format_suffix(text.path) in RECORD_SUFFIXES:
        return True
    lines = [] if is_word(text) else list(islice(filter(None, map(str.strip, text)), 2))
    if not lines:
        return False
    return isinstance(json_record(lines[0]), dict) or "".join(lines).startswith(("[{", '{"'))


def _is_title(cells: list[str], first_row: list[str]) -> bool:
    """Of a row with one filled cell. It may instead be a record whose other cells are empty."""
    is_out_of_place = JAPANESE.search(cells[0]) and not JAPANESE.search(first_row[0])
    return bool(len(cells) < len(first_row) or is_out_of_place) and not ends_sentence(cells[0])


def _rows(table: Table, field: str | None) -> Iterator[tuple[int, Fields]]:
    """Columns that no header names are numbered from 1. Titles may stand above the table."""
    rows = (row for row in table.rows([EVERY_LINE]) if not is_blank(row[1]))
    head = list(islice(rows, HEADER_WITHIN))
    texts = [cells for _, cells in head]
    top = next((n for n, cells in enumerate(texts) if not is_blank(cells[1:])), 0)
    header: list[str] = []
    has_field = head and field in texts[top] and not str(field).isdecimal()
    if has_field or (head and is_header_of_records(texts[top], texts[-1])):
        header = texts[top]
        del head[:top]
    else:
        head[:top] = [row for row in head[:top] if not _is_title(row[1], texts[top])]
    for line, cells in chain(head, rows):
        fields: Fields = {}
        for n, cell in enumerate(cells):
            name = header[n] if n < len(header) else ""
            fields[name if name and name not in fields else str(n + 1)] = cell
        if cells != header:
            yield line, fields


def _names_dialogues(name: str, head: list[Fields]) -> bool:
    """A column such as `doc` or `id` that never repeats numbers the rows."""
    repeats = any(above.get(name) == below.get(name) for above, below in pairwise(head))
    kind = _ID_ENDING.sub("", plain_name(name.split(".")[-1]))
    return kind in _DIALOGUE_NAMES or (repeats and role_of(name) == "document")


class TextRecords:
    """Without a `field`, the text is in one whose name says so, or else has the most Japanese."""

    def __init__(
        self, path: Path, encoding: str, field: str | None, speaker_field: str | None
    ) -> None:
        self._tables = open_tables(path, encoding)
        self._name = self._tables[0].name
        self._named_field = field
        head = [flat_fields(fields) for _, fields in islice(self._fields(), HEAD_ROWS)]
        japanese = Counter[str]()
        for name, value in chain(*map(dict.items, head)):
            japanese[name] += isinstance(value, str) and len(JAPANESE.findall(value))
        for absent in {field, speaker_field} - {None, *japanese}:
            raise TaiyakuError(f"{self._name} has no field {absent}. It has {', '.join(japanese)}.")
        speakers = (
            name for plain in _SPEAKER_NAMES for name in japanese if plain_name(name) == plain
        )
        self.speaker = speaker_field or next(speakers, "")
        ranked = [name for name, count in japanese.most_common() if count and name != self.speaker]
        named = (name for name in ranked if role_of(name) in ("ja", "text"))
        self.field = field or next(chain(named, ranked), "")
        self._dialogue = [
            name for name in japanese if name != self.field and _names_dialogues(name, head)
        ]

    def _fields(self) -> Iterator[tuple[int, Fields]]:
        for table in self._tables:
            if not isinstance(table, RecordTable):
                yield from _rows(table, self._named_field)
                continue
            for line, record in table.records([EVERY_LINE]):
                if not isinstance(record, dict):
                    raise TaiyakuError(
                        f"{table.name}, record {line}: it is not a JSON object. Mend or remove it."
                    )
                if record:
                    yield line, record

    def _record(self, line: int, fields: Fields) -> TextRecord:
        flat = flat_fields(fields)
        if self.field not in flat and self.field and JAPANESE.search(str([*flat.values()])):
            raise TaiyakuError(
                f"{self._name}, record {line}: it has no field {self.field}. Mend it."
            )
        text = flat.get(self.field)
        speaker = str(flat.get(self.speaker))
        return TextRecord(
            line,
            fields,
            text=text if isinstance(text, str) else "",
            speaker=None if speaker in ("None", "nan", "") else speaker,
            skipped=not isinstance(text, str),
            dialogue=list(map(flat.get, self._dialogue)),
        )

    def __iter__(self) -> Iterator[list[TextRecord]]:
        """Each record alone or, if there are speakers, the turns of each dialogue."""
        for _, turns in groupby(starmap(self._record, self._fields()), attrgetter("dialogue")):
            yield from blocks_of(turns, _MOST_TURNS if self.speaker else 1)
