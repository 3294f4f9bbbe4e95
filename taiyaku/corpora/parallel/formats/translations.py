"""XLIFF, TMX and PO as tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from taiyaku.corpora.delimited import HEAD_ROWS
from taiyaku.corpora.parallel.formats.records import Record, RecordTable
from taiyaku.corpora.segments.icu import general_case
from taiyaku.corpora.segments.po import PO
from taiyaku.corpora.segments.tmx import TMX
from taiyaku.corpora.segments.units import Format, Layout, Unit
from taiyaku.corpora.segments.xliff import XLIFF
from taiyaku.corpora.text import TextFile

FORMATS = XLIFF, PO, TMX


def format_of(suffix: str, start: str) -> Format | None:
    """By how a file starts, or else by its name."""
    named = next((own for own in FORMATS if suffix in own.suffixes), None)
    return (
        XLIFF
        if re.match(XLIFF.start, start)
        else named or next((own for own in FORMATS if re.match(own.start, start)), None)
    )


def _fields(layout: Layout) -> dict[str, str]:
    """A unit's segments are joined. One without a translation is left out, unless all are so."""
    texts: dict[str, list[str]] = {}
    for segment in [own for own in layout.segments if len(own.contents) > 1] or layout.segments:
        for name, content in segment.contents.items():
            texts.setdefault(name, []).append(general_case(content.as_text()))
    fields = {
        name: re.sub("(?<=[。！？])\0", "", "\0".join(filter(None, own))).replace("\0", " ")
        for name, own in texts.items()
    }
    return fields | {name: value for name, value in (("document", layout.document), ("key", layout.id)) if value}


class TranslationFile(RecordTable):
    """A record for each unit, with a field for each language."""

    ends_loosely = False

    def __init__(self, text: TextFile, format: Format) -> None:
        self.text, self.format = text, format
        head = [unit.read() for unit in islice(self.units(), HEAD_ROWS)]
        self.note = "".join({f". Of {' and '.join(own)}, {own[0]} is read": 0 for one in head for own in one.variants})
        if format.has_source:
            # The first units may all wait for their translations.
            self.fields = next(
                (list(own.contents) for unit in self.units() for own in unit.read().segments if len(own.contents) > 1),
                None,
            )
        languages = self.fields or []
        super().__init__(text.name)
        self.fields = list(dict.fromkeys([*languages, *(self.fields or ())]))

    def units(self) -> Iterator[Unit]:
        return (unit for unit in self.format.units(self.text) if unit.text)

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        units = enumerate(self.units(), 1)
        for span in spans:
            for number, unit in units:
                if number in span:
                    yield number, _fields(unit.read())
                if number + 1 >= span.stop:
                    break
