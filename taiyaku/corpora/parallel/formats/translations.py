"""XLIFF, TMX and PO as tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter

from taiyaku.corpora.delimited import HEAD_ROWS
from taiyaku.corpora.parallel.formats.records import Record, RecordTable
from taiyaku.corpora.segments.icu import general_case
from taiyaku.corpora.segments.po import PO
from taiyaku.corpora.segments.tmx import TMX
from taiyaku.corpora.segments.units import Format, Unit
from taiyaku.corpora.segments.xliff import XLIFF
from taiyaku.corpora.text import TextFile

FORMATS = XLIFF, PO, TMX


def format_of(suffix: str, start: str) -> Format | None:
    """By how a file starts, or else by its name.

    Any XML may be TMX, so XLIFF's start overrules a name.
    """
    by_start = next((format for format in FORMATS if re.match(format.start, start)), None)
    if by_start is XLIFF:
        return XLIFF
    return next((format for format in FORMATS if suffix in format.suffixes), by_start)


def _fields(unit: Unit) -> dict[str, str]:
    """A unit's segments are joined. One without a translation is left out, unless all are so."""
    segments = [segment for segment in unit.segments if len(segment.contents) > 1] or unit.segments
    fields: dict[str, str] = {}
    for side, name in enumerate(segments[0].contents if segments else ()):
        joined = ""
        for segment in sorted(segments, key=attrgetter("order")) if side else segments:
            text = general_case(segment.contents[name].reading.strip(" \t\r\n"))
            joined += " " + text if text and joined and joined[-1] not in "。！？" else text
        fields[name] = joined
    return fields | {
        name: value for name, value in (("document", unit.document), ("key", unit.id)) if value
    }


class TranslationFile(RecordTable):
    """A record for each unit, with a field for each language."""

    ends_loosely = False

    def __init__(self, text: TextFile, format: Format) -> None:
        self.text = text
        self.format = format
        variants = dict.fromkeys(
            tuple(codes) for unit in islice(self.units(), HEAD_ROWS) for codes in unit.variants
        )
        self.note = "".join(f". Of {' and '.join(codes)}, {codes[0]} is read" for codes in variants)
        super().__init__(text.name)
        if format.has_source:
            # The first units may all wait for their translations.
            sides = (segment.contents for unit in self.units() for segment in unit.segments)
            languages = next((contents for contents in sides if len(contents) > 1), {})
            self.fields = list(dict.fromkeys([*languages, *(self.fields or ())]))

    def units(self) -> Iterator[Unit]:
        return (unit for unit in self.format.units(self.text) if unit.start < len(unit.text))

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        units = enumerate(self.units(), 1)
        for span in spans:
            for number, unit in units:
                if number in span:
                    yield number, _fields(unit)
                if number + 1 >= span.stop:
                    break
