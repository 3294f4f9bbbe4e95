"""XLIFF 1.2 and 2, cut at the targets' contents so that everything else is written back as it was."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal
from xml.parsers import expat

from taiyaku.bitext.tags.markup import ATTRIBUTES, Code, Marked
from taiyaku.bitext.xml_pieces import xml_pieces
from taiyaku.corpora.pipes import is_pipe
from taiyaku.corpora.text import TextFile, format_suffix, open_bytes
from taiyaku.errors import TaiyakuError

_START_TAG = re.compile(rf"<[^\s/>]+{ATTRIBUTES}/?>".encode())
_MARKUP = re.compile(rf"<!--.*?-->|<\?.*?\?>|<(/?)((?:[\w.-]+:)?([\w.-]+))({ATTRIBUTES})(/?)>", re.DOTALL)
_CDATA = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)]]>", re.DOTALL)
# These elements hold the original file's codes, not its text.
_NATIVE = {"bpt", "ept", "ph", "it", "ut"}
_ROLES: dict[str, Literal["opening", "closing"]] = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), "opening"),
    **dict.fromkeys(("ept", "ex", "ec", "em"), "closing"),
}
_UNITS, _SIDES = ("trans-unit", "segment"), ("source", "seg-source", "target")


def is_xliff(path: Path) -> bool:
    if format_suffix(path) in (".xlf", ".xliff"):
        return True
    if not (path.is_file() or is_pipe(path)):
        return False
    with open_bytes(path) as file:
        start = file.read(4096).replace(b"\0", b"")
    return bool(re.match(rb"[\x80-\xff\s]*(?:<[?!][^>]*>\s*)*<(?:\w+:)?xliff\b", start))


def marked(content: str) -> Marked:
    """The content of a source or a target, with its inline elements as tags. CDATA becomes escaped text."""
    raw = _CDATA.sub(lambda part: part[0] if part[1] is None else html.escape(part[1], quote=False), content)
    codes, hidden, tags = [], [], _MARKUP.finditer(raw)
    for tag in tags:
        closes, qualified, name, attributes, empty = tag.groups()
        if name in (None, "cp"):
            hidden.append(tag.span())
            continue
        end, depth = tag.end(), int(name in _NATIVE and not empty)
        while depth:
            inner = next(tags)
            end, depth = inner.end(), depth + (inner[2] == qualified and not inner[5]) * (-1 if inner[1] else 1)
        values = dict(re.findall(r"""([\w:]+)\s*=\s*["']([^"']*)""", attributes))
        key = values.get("rid") or values.get("startRef") or values.get("id", "")
        if empty or name in _NATIVE:
            isolated = values.get("isolated") == "yes"
            codes.append(Code(tag.start(), end, "lone" if isolated else _ROLES.get(name, "lone"), f"#{key}", name))
        else:
            codes.append(Code(*tag.span(), "closing" if closes else "opening", name, name))
    return Marked.of_codes(raw, codes, hidden)


@dataclass(frozen=True)
class Segment:
    """The XML of a source and its target, which starts on `line`, and the document's text `before` the target."""

    line: int
    before: str
    source: str
    target: str


@dataclass
class _Element:
    name: str
    start: int
    line: int
    translate: bool
    mid: str | None
    end: int = 0
    children: list["_Element"] = field(default_factory=list)


def _matched(unit: _Element) -> list[tuple[_Element, _Element]]:
    """A unit's sources and targets: those of its segments, if XLIFF 1.2 marks any on both sides."""
    source, segmented, target = (next((c for c in unit.children if c.name == name), None) for name in _SIDES)
    if not (unit.translate and source and target):
        return []
    if segmented and target.children:
        sources = {mark.mid: mark for mark in segmented.children}
        return [(sources[mark.mid], mark) for mark in target.children if mark.mid in sources]
    return [(source, target)]


class XliffDocument:
    """Iterating gives the translated segments. `ending` is then the text after the last of them."""

    def __init__(self, text: TextFile, language: str) -> None:
        self.name, self._text, self._language, self.ending = text.name, text, language, ""

    def _check_language(self, attributes: dict[str, str], line: int) -> None:
        language = attributes.get("source-language") or attributes.get("srcLang")
        if language and language[:2].lower() != self._language:
            raise TaiyakuError(
                f"{self.name}, line {line}: the source language is {language}, but --from is {self._language}. "
                "Tags move from XLIFF's source to its target, so give --from the source's language."
            )

    def __iter__(self) -> Iterator[Segment]:
        parser, held, given = expat.ParserCreate("utf-8"), bytearray(), 0
        stack, ready = [_Element("", 0, 0, True, None)], list[tuple[_Element, _Element]]()

        def opened(qualified: str, attributes: dict[str, str]) -> None:
            name, line = qualified.rpartition(":")[2], parser.CurrentLineNumber
            if name in ("xliff", "file"):
                self._check_language(attributes, line)
            tag = _START_TAG.match(held, parser.CurrentByteIndex - given)
            translate = attributes.get("translate", "yes" if stack[-1].translate else "no") != "no"
            mid = attributes.get("mid") if attributes.get("mtype") == "seg" else None
            stack.append(_Element(name, given + (tag.end() if tag else 0), line, translate, mid))

        def closed(_: str) -> None:
            element = stack.pop()
            element.end = max(parser.CurrentByteIndex, element.start)
            if element.name in _UNITS:
                ready.extend(_matched(element))
            elif element.name in _SIDES and stack[-1].name in _UNITS:
                stack[-1].children.append(element)
            elif element.mid is not None or stack[-1].name not in (*_UNITS, "group", "body", "file", "unit"):
                stack[-1].children += [element] if element.mid is not None else element.children

        def refuse_entity(*_: object) -> None:
            raise TaiyakuError(f"{self.name}, line {parser.CurrentLineNumber}: declares an entity. Write it out.")

        def text(start: int, end: int) -> str:
            return held[start - given : end - given].decode()

        parser.StartElementHandler, parser.EndElementHandler = opened, closed
        parser.EntityDeclHandler = refuse_entity
        for piece in chain(xml_pieces(self._text), [""]):
            held += piece.encode()
            try:
                parser.Parse(piece.encode(), not piece)
            except expat.ExpatError as error:
                raise TaiyakuError(
                    f"{self.name} is not well-formed XML: {error}. Mend it, or export it again."
                ) from None
            done = given
            for source, target in ready:
                contents = (text(side.start, side.end) for side in (source, target))
                yield Segment(target.line, text(done, target.start), *contents)
                done = target.end
            del held[: done - given], ready[:]
            given = done
        self.ending = held.decode()
