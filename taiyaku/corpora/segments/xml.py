"""An XML file as units whose elements know their places, so that all else can be written back as it was."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from xml.parsers import expat

from taiyaku.corpora.segments.inline import ATTRIBUTES
from taiyaku.corpora.text import TextFile
from taiyaku.errors import TaiyakuError

_PIECE, _DEEPEST = 2**16, 100
_OTHER_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?!utf-8)[^"']*""", re.IGNORECASE)
# XML 1.0 forbids these characters even as references, but translation tools write them.
FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:[xX]0*(?:[0-8bBcCeEfF]|1[0-9a-fA-F]|[fF]{3}[eEfF])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)
_CUT_REFERENCE = re.compile(r"&#?\w{0,12}\Z")
_ASIDE = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)"
MARKUP = re.compile(rf"{_ASIDE}|<(/?)(?:[\w.-]+:)?([\w.-]+)({ATTRIBUTES})(/?)>", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


@dataclass
class Element:
    """It is written from `start` to `end`, and its content from `first` to `last`. Its name has no prefix."""

    name: str
    written_attributes: str
    start: int
    first: int
    last: int = -1
    end: int = -1
    children: list["Element"] = field(default_factory=list)

    @cached_property
    def attributes(self) -> dict[str, str]:
        found = _ATTRIBUTE.findall(self.written_attributes)
        return {name.rpartition(":")[2]: html.unescape(double or single) for name, double, single in found}

    def child(self, name: str) -> "Element | None":
        return next((own for own in self.children if own.name == name), None)

    def below(self) -> Iterator["Element"]:
        for own in self.children:
            yield own
            yield from own.below()


def parse(text: str) -> Element:
    """An element without a name that holds the content `text`. A `ValueError` if its tags do not nest."""
    stack = [Element("", "", 0, 0, len(text), len(text))]
    for tag in MARKUP.finditer(text):
        closes, name, attributes, empty = tag.groups()
        if closes:
            if (own := stack.pop()).name != name:
                raise ValueError(f"</{name}> closes <{own.name}>")
            own.last, own.end = tag.span()
        elif name:
            stack[-1].children.append(Element(name, attributes, *tag.span(), tag.end(), tag.end()))
            stack += [] if empty else stack[-1].children[-1:]
    if len(stack) > 1:
        raise ValueError(f"<{stack[-1].name}> is not closed")
    return stack[0]


def _checked_pieces(text: TextFile) -> Iterator[str]:
    """The declaration says UTF-8, whatever the file's encoding was."""
    parser, rest, depth = expat.ParserCreate("utf-8"), "", 0

    def go(step: int) -> None:
        nonlocal depth
        if (depth := depth + step) > _DEEPEST:
            raise TaiyakuError(f"{text.name} nests elements more than {_DEEPEST} deep. Is it TMX or XLIFF?")

    def refuse_entity(*_: object) -> None:
        raise TaiyakuError(f"{text.name}, line {parser.CurrentLineNumber}: declares an entity. Write it out.")

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: go(1), lambda _: go(-1)
    parser.EntityDeclHandler = refuse_entity
    with text.open() as file:
        start = _OTHER_ENCODING.sub(r"\g<1>UTF-8", file.read(_PIECE).lstrip("\ufeff \t\r\n"))
        for piece in chain([start], iter(lambda: file.read(_PIECE), ""), [""]):
            fed = rest + piece
            rest = cut[0] if piece and (cut := _CUT_REFERENCE.search(fed, len(fed) - 14)) else ""
            try:
                parser.Parse(FORBIDDEN.sub(" ", fed.removesuffix(rest)).encode(), not piece)
            except expat.ExpatError as error:
                raise TaiyakuError(
                    f"{text.name} is not well-formed XML: {error}. Mend it, or export it again."
                ) from None
            yield piece


def xml_units(text: TextFile, names: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each element of one of the `names`, with the text before it and the attributes that it inherits.

    The last has no element, and the rest of the file before it.
    """
    edge = re.compile(rf"{_ASIDE}|<(/?)(?:[\w.-]+:)?({names})(?=[\s/>]){ATTRIBUTES}(/?)>", re.DOTALL)
    held, above = "", [dict[str, str]()]
    for piece in _checked_pieces(text):
        held, done, start = held + piece, 0, 0
        for tag in (tag for tag in edge.finditer(held) if tag[2]):
            start = start if tag[1] else tag.start()
            if tag[1] or tag[3]:
                for closes, name, attributes, empty in MARKUP.findall(held, done, start):
                    if name and not empty:
                        above.pop() if closes else above.append(above[-1] | Element(name, attributes, 0, 0).attributes)
                yield held[done:start], held[start : tag.end()], above[-1]
                done = start = tag.end()
        held = held[done:]
    yield held, "", {}
