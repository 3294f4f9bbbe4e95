"""A glossary as a table or as TBX, and the table of inconsistent terms."""

import csv
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import IO
from xml.sax.saxutils import escape

from taiyaku.bitext.glossary.entries import Translation
from taiyaku.corpora.delimited import as_text
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.segments.xml import FORBIDDEN
from taiyaku.version import __version__

Entries = Iterable[list[Translation]]
"""The translations of each term."""

_COLUMNS = "ja", "en", "score", "count"
_TBX_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<martif type="TBX" xml:lang="en">
  <martifHeader>
    <fileDesc><sourceDesc><p>Extracted from a parallel corpus by Taiyaku {__version__}</p>\
</sourceDesc></fileDesc>
  </martifHeader>
  <text>
    <body>
"""


def _cells(term: Translation) -> tuple[object, ...]:
    return as_text(term.ja), as_text(term.en), f"{term.score:.4f}", term.count


def _write_table(header: Iterable[str], rows: Iterable[Iterable[object]], file: IO[str]) -> None:
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)


def write_tsv(entries: Entries, file: IO[str]) -> None:
    _write_table(_COLUMNS, map(_cells, chain.from_iterable(entries)), file)


def write_rivals(file: IO[str], **by_side: Entries) -> None:
    """For each side, the groups in which that side varies."""
    rows = (
        [*_cells(term), term.line, side]
        for side, entries in by_side.items()
        for term in chain.from_iterable(entries)
    )
    _write_table([*_COLUMNS, "line", "varies"], rows, file)


def _context(sentence: str) -> str:
    return f'<descrip type="context">{escape(FORBIDDEN.sub(" ", sentence.strip()))}</descrip>'


def write_tbx(entries: Entries, examples: Mapping[int, SentencePair], file: IO[str]) -> None:
    """TBX 2 (ISO 30042:2008).

    No term holds a character that XML forbids, since such a word ends a span.
    """
    file.write(_TBX_START)
    for number, entry in enumerate(entries, 1):
        example = examples[entry[0].line]
        file.write(
            f'      <termEntry id="t{number}">\n'
            f'        <langSet xml:lang="ja"><tig><term>{escape(entry[0].ja)}</term>'
            f"{_context(example.ja)}</tig></langSet>\n"
            '        <langSet xml:lang="en">\n'
        )
        for term in entry:
            context = _context(example.en) if term is entry[0] else ""
            file.write(
                f"          <tig><term>{escape(term.en)}</term>{context}"
                f"<note>score {term.score:.4f}, count {term.count}</note></tig>\n"
            )
        file.write("        </langSet>\n      </termEntry>\n")
    file.write("    </body>\n  </text>\n</martif>\n")
