"""XML as lxml parses it, with each element's place, so that all else is written back as it was."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lxml import etree

from taiyaku.corpora.segments.units import Unit
from taiyaku.corpora.text import TextFile
from taiyaku.errors import TaiyakuError
from taiyaku.language.offsets import Offsets

Element: TypeAlias = etree._Element
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_CONTROL_IN_HEX = "[0-8bBcCeEfF]|1[0-9a-fA-F]|[fF]{3}[eEfF]"
_CONTROL_IN_DECIMAL = "[0-8]|1[124-9]|2[0-9]|3[01]"
FORBIDDEN = re.compile(f"{_CONTROL}|&#(?:[xX]0*(?:{_CONTROL_IN_HEX})|0*(?:{_CONTROL_IN_DECIMAL}));")
"""XML 1.0 forbids these characters even as references, but translation tools write them."""
_OTHER_ENCODING = re.compile(r"""\A(<\?xml[^>]*encoding *= *["'])(?!utf-8)[^"']*""", re.IGNORECASE)
_BLOCK = 2**16
_DEEPEST = 100


class Place(NamedTuple):
    """An element is written from `start` to `end`, and its content from `first` to `last`."""

    start: int
    first: int
    last: int
    end: int


@dataclass
class Tree:
    """The `text` up to the end of the element `root`, and the place in it of each element."""

    text: str
    root: Element
    places: dict[Element, Place]


def local_name(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def attributes(*elements: Element) -> dict[str, str]:
    """By their local names. Those of a later element overrule those of an earlier one."""
    return {local_name(name): value for element in elements for name, value in element.items()}


def _trees(
    block: str, read: Callable[[int], str], names: Container[str], end: int
) -> Iterator[Tree]:
    """lxml gives no offsets, but it reports each tag as soon as it is fed the tag's `>`."""
    parser = etree.XMLPullParser(
        ("start", "end"),
        resolve_entities="internal",
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    held: list[str] = []
    opened: list[Offsets] = []
    unit = None
    places = {}
    rest = ""
    start = 0
    while block:
        block = rest + block
        *pieces, rest = block.split(">")
        for piece, allowed in zip(pieces, FORBIDDEN.sub(" ", block).split(">"), strict=False):
            if not opened and "<!ENTITY" in piece:
                raise SyntaxError("it declares an entity")
            if "<" in piece:
                start = end + piece.rindex("<")
            end += len(piece) + 1
            held.append(piece + ">")
            parser.feed(allowed + ">")
            for event, element in parser.read_events():
                if event == "start":
                    opened.append((start, end))
                    if unit is None and local_name(element.tag) in names:
                        unit = element
                    if len(opened) > _DEEPEST:
                        raise SyntaxError(f"it nests elements more than {_DEEPEST} deep")
                    continue
                opening, first = opened.pop()
                places[element] = Place(opening, first, max(start, first), end)
                if element is unit:
                    yield Tree("".join(held), element, places)
                    unit = None
                    held = []
                    places = {}
                    end = 0
        block = read(_BLOCK + len(rest))
    parser.feed(rest)
    yield Tree("".join(held) + rest, parser.close(), {})


def fragment(content: str) -> Tree:
    """An element round `content`, with places in that. A `SyntaxError` if its tags do not nest."""
    trees = _trees(f"<content>{content}</content>", lambda _: "", ["content"], -len("<content>"))
    return next(trees)


def xml_units(
    text: TextFile, read_unit: Callable[[Tree], Unit], names: Container[str]
) -> Iterator[Unit]:
    """A unit for each element of one of the `names`. Those that were read are let go."""
    with text.open() as file:
        block = _OTHER_ENCODING.sub(r"\1UTF-8", file.read(_BLOCK).lstrip("\ufeff \t\r\n"))
        try:
            for tree in _trees(block, file.read, names, 0):
                yield read_unit(tree) if tree.places else Unit(tree.text, len(tree.text))
                tree.root.clear()
                if (earlier := tree.root.getprevious()) is not None:
                    earlier.getparent().remove(earlier)
        except SyntaxError as error:
            raise TaiyakuError(
                f"{text.name} is not well-formed XML: {error.msg}. Mend it, or export it again."
            ) from None
