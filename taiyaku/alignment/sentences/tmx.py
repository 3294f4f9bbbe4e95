"""Writing sentence pairs as a translation memory, with the documents' inline markup."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, NamedTuple

from lxml import etree

from taiyaku.alignment.sentences.layout import Sentences, as_written
from taiyaku.alignment.sentences.rows import Row
from taiyaku.version import __version__

_HEADER = {
    "creationtool": "Taiyaku",
    "creationtoolversion": __version__,
    "segtype": "sentence",
    "o-tmf": "Taiyaku",
    "adminlang": "en",
    "srclang": "*all*",
    "datatype": "plaintext",
}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class Markup(NamedTuple):
    """A pair of tags round a stretch of the running text. An image has no `closing`."""

    start: int
    end: int
    opening: str
    closing: str


def _markup_by_sentence(side: Sentences) -> dict[int, list[Markup]]:
    """Markup that runs over several sentences is opened and closed in each.

    The outer comes first.
    """
    prose = side.prose
    starts = [start for start, _ in side.spans]
    ends = [end for _, end in side.spans]
    markups = defaultdict(list)
    for inline in sorted(prose.inlines, key=lambda inline: inline.start):
        first = bisect_left(prose.starts, inline.first)
        last = bisect_left(prose.starts, inline.last)
        opening = prose.source[inline.start : inline.first]
        closing = prose.source[inline.last : inline.end]
        if first < last or not closing:
            for n in range(bisect_right(ends, first), bisect_left(starts, last)):
                markups[n].append(
                    Markup(max(first, starts[n]), min(last, ends[n]), opening, closing)
                )
    return markups


def _counterparts(markups: Sequence[Markup], others: Sequence[Markup]) -> Iterator[tuple[str, int]]:
    """A key for each, which its counterpart has too.

    A link may lead to another page in each language.
    """
    shared = {other.opening + other.closing for other in others}
    counts = Counter[str]()
    for markup in markups:
        tags = markup.opening + markup.closing
        kind = tags if tags in shared else re.split(r"[\s(>]", markup.opening)[0]
        counts[kind] += 1
        yield kind, counts[kind]


def _add_text(segment: etree._Element, text: str) -> None:
    text = _NOT_XML.sub(" ", text)
    last = next(reversed(segment), None)
    if last is None:
        segment.text = (segment.text or "") + text
    else:
        last.tail = (last.tail or "") + text


def _fill(
    segment: etree._Element, side: Sentences, span: range, markups: Iterable[tuple[int, Markup]]
) -> None:
    """`markups` are numbered, and those of a sentence lie within it."""
    codes = []
    for order, (number, markup) in enumerate(markups, 1):
        if markup.closing:
            codes.append(
                (markup.start, order, "bpt", markup.opening, {"i": str(number), "x": str(number)})
            )
            codes.append((markup.end, -order, "ept", markup.closing, {"i": str(number)}))
        else:
            codes.append((markup.start, order, "ph", markup.opening, {"x": str(number)}))
    codes.sort(reverse=True)
    for n in span:
        done, end = side.spans[n]
        while codes and (codes[-1][0], codes[-1][1]) < (end, 0):
            place, _, name, native, attributes = codes.pop()
            _add_text(segment, as_written(side.prose.shown(done, place), side.japanese))
            etree.SubElement(segment, name, attributes).text = _NOT_XML.sub(" ", native)
            done = place
        _add_text(segment, as_written(side.prose.shown(done, end), side.japanese))
        _add_text(segment, side.space_after(n) if n + 1 in span else "")


def _unit(row: Row, by_sentence: Sequence[dict[int, list[Markup]]]) -> etree._Element:
    unit = etree.Element("tu")
    etree.SubElement(unit, "prop", type="x-document").text = _NOT_XML.sub(" ", row.document)
    etree.SubElement(unit, "prop", type="x-score").text = str(row.score)
    markups = [list(chain.from_iterable(by_sentence[n][i] for i in row.spans[n])) for n in (0, 1)]
    numbers: dict[tuple[str, int], int] = {}
    for n, language in enumerate(("ja", "en")):
        keys = _counterparts(markups[n], markups[1 - n])
        numbered = zip(
            [numbers.setdefault(key, len(numbers) + 1) for key in keys], markups[n], strict=True
        )
        variant = etree.SubElement(unit, "tuv", {_LANGUAGE: language})
        _fill(etree.SubElement(variant, "seg"), row.sides[n], row.spans[n], numbered)
    return unit


def write_tmx(rows: Iterable[Row], file: IO[bytes]) -> None:
    sides = None
    with etree.xmlfile(file, encoding="UTF-8") as xml:
        xml.write_declaration()
        with xml.element("tmx", version="1.4"):
            xml.write("\n", etree.Element("header", _HEADER), "\n")
            with xml.element("body"):
                xml.write("\n")
                for row in rows:
                    if row.sides is not sides:
                        sides = row.sides
                        by_sentence = list(map(_markup_by_sentence, sides))
                    xml.write(_unit(row, by_sentence), "\n")
