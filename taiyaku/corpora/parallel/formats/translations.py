"""XLIFF, TMX and PO as tables."""

import re
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from taiyaku.corpora.delimited import HEAD_ROWS
from taiyaku.corpora.parallel.formats.records import Records, RecordTable
from taiyaku.corpora.parallel.formats.table import numbered_slices
from taiyaku.corpora.segments.icu import general_case
from taiyaku.corpora.segments.po import PO
from taiyaku.corpora.segments.tmx import TMX
from taiyaku.corpora.segments.units import Format, Unit
from taiyaku.corpora.segments.xliff import XLIFF
from taiyaku.corpora.text import Spans, TextFile

FORMATS = {suffix: format for format in (XLIFF, PO, TMX) for suffix in format.suffixes}


def format_of(suffix: str, start: str) -> Format | None:
    """By a file's name or else its start. Any XML may be TMX, so XLIFF's start overrules a name."""
    by_start = next((format for format in FORMATS.values() if re.match(format.start, start)), None)
    return XLIFF if by_start is XLIFF else FORMATS.get(suffix, by_start)


def _fields(unit: Unit) -> dict[str, str]:
    """A unit's segments are joined. One without a translation is left out, unless all are so."""
    segments = [segment for segment in unit.segments if len(segment.contents) > 1] or unit.segments
    fields = {}
    for language in segments[0].contents if segments else ():
        joined = ""
        for segment in segments:
            text = general_case(segment.contents[language].reading.strip(" \t\r\n"))
            joined += " " + text if text and joined and joined[-1] not in "。！？" else text
        fields[language] = joined
        # The source comes first, and its translations have an order of their own.
        segments = sorted(segments, key=attrgetter("order"))
    if unit.document:
        fields["document"] = unit.document
    if unit.id:
        fields["key"] = unit.id
    return fields


class TranslationFile(RecordTable):
    """A record for each unit, with a field for each language."""

    def __init__(self, text: TextFile, format: Format) -> None:
        self.format = format
        self.copied_as = format.name
        super().__init__(text)
        head = islice(self.units(), HEAD_ROWS)
        for codes in dict.fromkeys(tuple(codes) for unit in head for codes in unit.variants):
            self.note += f". Of {' and '.join(codes)}, {codes[0]} is read"
        if format.has_source:
            # The first units may all wait for their translations.
            sides = (segment.contents for unit in self.units() for segment in unit.segments)
            languages = next((contents for contents in sides if len(contents) > 1), {})
            self.fields = list(dict.fromkeys([*languages, *(self.fields or ())]))

    def units(self) -> Iterator[Unit]:
        return (unit for unit in self.format.units(self.text) if unit.start < len(unit.text))

    def records(self, spans: Spans) -> Records:
        return ((number, _fields(unit)) for number, unit in numbered_slices(self.units(), spans))
