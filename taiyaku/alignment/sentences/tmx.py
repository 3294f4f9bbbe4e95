"""Writing sentence pairs as a translation memory, with the documents' inline markup."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import IO, NamedTuple

from lxml import etree
from lxml.builder import E

from taiyaku.alignment.sentences.rows import Row
from taiyaku.alignment.sentences.splitting import Sentences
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
_for_xml = partial(re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]").sub, " ")


class Markup(NamedTuple):
    """A pair of tags round a stretch of the running text. An image has no `closing`."""

    start: int
    end: int
    opening: str
    closing: str


def _markup_by_sentence(side: Sentences) -> list[list[Markup]]:
    """The outer comes first. Markup over several sentences is opened and closed in each."""
    prose = side.prose
    starts, ends = zip(*side.spans, strict=True)
    markups: list[list[Markup]] = [[] for _ in starts]
    for inline in sorted(prose.inlines):
        first = bisect_left(prose.starts, inline.first)
        last = bisect_left(prose.starts, inline.last)
        opening = _for_xml(prose.source[inline.start : inline.first])
        closing = _for_xml(prose.source[inline.last : inline.end])
        if first < last or not closing:
            for n in range(bisect_right(ends, first), bisect_left(starts, last)):
                markup = Markup(max(first, starts[n]), min(last, ends[n]), opening, closing)
                markups[n].append(markup)
    return markups


def _codes(
    markups: list[Markup], others: list[Markup], numbers: dict[tuple[str, int], str]
) -> Iterator[tuple[int, int, etree._Element]]:
    """Each code's place, its order among those at that place, and its element.

    Counterparts share one of the `numbers`, also if a link leads to another page in each language.
    """
    shared = {other.opening + other.closing for other in others}
    counts = Counter[str]()
    for order, (start, end, opening, closing) in enumerate(markups, 1):
        kind = opening + closing if opening + closing in shared else re.split(r"[\s(>]", opening)[0]
        counts[kind] += 1
        number = numbers.setdefault((kind, counts[kind]), str(len(numbers) + 1))
        if closing:
            yield start, order, E.bpt(opening, i=number, x=number)
            yield end, -order, E.ept(closing, i=number)
        else:
            yield start, order, E.ph(opening, x=number)


def _segment(side: Sentences, span: range, codes: Iterable[tuple]) -> etree._Element:
    waiting = sorted(codes, reverse=True)
    content = []
    for n in span:
        done, end = side.spans[n]
        while waiting and waiting[-1] < (end, 0):
            place, _, code = waiting.pop()
            content += [_for_xml(side.shown(done, place)), code]
            done = place
        content += [_for_xml(side.shown(done, end)), side.space_after(n)]
    return E.seg(*content[:-1])


def _unit(row: Row, by_sentence: Sequence[list[list[Markup]]]) -> etree._Element:
    unit = E.tu(
        E.prop(_for_xml(row.document), type="x-document"), E.prop(str(row.score), type="x-score")
    )
    markups = [[markup for i in row.spans[n] for markup in by_sentence[n][i]] for n in (0, 1)]
    numbers: dict[tuple[str, int], str] = {}
    for n, language in enumerate(("ja", "en")):
        codes = _codes(markups[n], markups[1 - n], numbers)
        unit.append(E.tuv(_segment(row.sides[n], row.spans[n], codes), {_LANGUAGE: language}))
    return unit


def write_tmx(rows: Iterable[Row], file: IO[bytes]) -> None:
    with etree.xmlfile(file, encoding="UTF-8") as xml:
        xml.write_declaration()
        with xml.element("tmx", version="1.4"):
            xml.write("\n", E.header(_HEADER), "\n")
            with xml.element("body"):
                xml.write("\n")
                for sides, pairs in groupby(rows, lambda row: row.sides):
                    by_sentence = list(map(_markup_by_sentence, sides))
                    for row in pairs:
                        xml.write(_unit(row, by_sentence), "\n")
