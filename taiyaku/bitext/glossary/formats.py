"""A glossary as a table or as TBX, and the table of inconsistent terms."""

import csv
from collections.abc import Iterable, Mapping
from typing import IO
from xml.sax.saxutils import escape

from taiyaku.bitext.glossary.entries import Term, Translation
from taiyaku.corpora.delimited import as_text
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.segments.xml import FORBIDDEN
from taiyaku.version import __version__

_COLUMNS = "ja", "en", "score", "count"
_TBX_START = f"""<?xml version="1.0" encoding="UTF-8"?>
<martif type="TBX" xml:lang="en">
  <martifHeader>
    <fileDesc><sourceDesc><p>Extracted from a parallel corpus by Taiyaku {__version__}</p></sourceDesc></fileDesc>
  </martifHeader>
  <text>
    <body>
"""
_TBX_END = "    </body>\n  </text>\n</martif>\n"


def _cells(term: Term) -> tuple[object, ...]:
    return as_text(term.ja), as_text(term.en), f"{term.score:.4f}", term.count


def write_tsv(entries: Iterable[list[Translation]], file: IO[str]) -> None:
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(_cells(own.term) for entry in entries for own in entry)


def write_rivals(by_side: Mapping[str, Iterable[list[Translation]]], file: IO[str]) -> None:
    """For each side, the groups in which that side varies."""
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerow([*_COLUMNS, "line", "varies"])
    for side, entries in by_side.items():
        writer.writerows([*_cells(own.term), own.line, side] for entry in entries for own in entry)


def _tig(term: str, example: str | None, note: str | None) -> str:
    context = (
        f'<descrip type="context">{escape(FORBIDDEN.sub(" ", example.strip()))}</descrip>'
        if example
        else ""
    )
    return (
        f"<tig><term>{escape(term)}</term>{context}{f'<note>{note}</note>' if note else ''}</tig>"
    )


def write_tbx(
    entries: Iterable[list[Translation]], examples: Mapping[int, SentencePair], file: IO[str]
) -> None:
    """TBX 2 (ISO 30042:2008).

    No term holds a character that XML forbids, since such a word ends a span.
    """
    file.write(_TBX_START)
    for number, entry in enumerate(entries, 1):
        example = examples[entry[0].line]
        file.write(f'      <termEntry id="t{number}">\n')
        file.write(
            f'        <langSet xml:lang="ja">{_tig(entry[0].term.ja, example.ja, None)}</langSet>\n'
        )
        file.write('        <langSet xml:lang="en">\n')
        for n, (term, *_) in enumerate(entry):
            note = f"score {term.score:.4f}, count {term.count}"
            file.write(f"          {_tig(term.en, None if n else example.en, note)}\n")
        file.write("        </langSet>\n      </termEntry>\n")
    file.write(_TBX_END)
