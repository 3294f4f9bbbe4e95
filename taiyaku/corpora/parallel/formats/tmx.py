"""Translation memories in TMX."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from taiyaku.corpora.parallel.formats.records import Record, RecordTable
from taiyaku.corpora.text import TextFile
from taiyaku.errors import TaiyakuError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_DEEPEST_XML = 100
# These elements hold the source file's formatting codes, not its text. A lone code, such as a tab, parts words.
_PAIRED_CODES, _LONE_CODES = {"bpt", "ept", "it"}, {"ph", "ut", "x"}
_BLOCK_TAG = re.compile(r"</?(?:p|br|li|td|th|div|h[1-6])\b", re.IGNORECASE)
# XML 1.0 forbids these characters even as references, but translation tools write them.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:[xX]0*(?:[0-8bBcCeEfF]|1[0-9a-fA-F]|[fF]{3}[eEfF])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)
_CUT_REFERENCE = re.compile(r"&#?\w{0,12}\Z")
_LANGUAGES = {"jp": "ja", "jpn": "ja", "eng": "en"}


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> str:
    if _name(element) in _LONE_CODES:
        return " "
    if _name(element) in _PAIRED_CODES:
        return " " if _BLOCK_TAG.search(element.text or "") else ""
    return (element.text or "") + "".join(_text(inner) + (inner.tail or "") for inner in element)


def _sides(unit: ElementTree.Element) -> dict[str, str]:
    document = unit.findtext("{*}prop[@type='x-document']")
    sides = {} if document is None else {"document": document}
    for variant in unit.iterfind("{*}tuv"):
        code = re.split("[-_]", (variant.get(_XML_LANG) or variant.get("lang", "")).lower())[0]
        for segment in variant.iterfind("{*}seg"):
            sides[_LANGUAGES.get(code, code)] = _text(segment).strip(" \t\r\n")
    return sides


class TranslationMemory(RecordTable):
    """A record for each translation unit, with a field for each language."""

    ends_loosely = False

    def __init__(self, text: TextFile) -> None:
        self._text = text
        super().__init__(text.name)

    def _events(self) -> Iterator[tuple]:
        parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser(("start", "end"))
        rest = ""
        with self._text.open() as file:
            piece = file.read(2**16).lstrip("\ufeff \t\r\n")
            while piece:
                piece = rest + piece
                rest = cut[0] if (cut := _CUT_REFERENCE.search(piece, len(piece) - 14)) else ""
                parser.feed(_FORBIDDEN.sub(" ", piece.removesuffix(rest)))
                yield from parser.read_events()
                piece = file.read(2**16)
        parser.close()
        yield from parser.read_events()

    def _units(self) -> Iterator[ElementTree.Element]:
        parents: list[ElementTree.Element] = []
        try:
            for event, element in self._events():
                if event == "start":
                    parents.append(element)
                    if len(parents) > _DEEPEST_XML:
                        raise TaiyakuError(f"{self.name} nests elements more than {_DEEPEST_XML} deep. Is it TMX?")
                    continue
                parents.pop()
                if _name(element) == "tu" and parents:
                    yield element
                    parents[-1].remove(element)
        except ElementTree.ParseError as error:
            raise TaiyakuError(f"{self.name} is not well-formed XML: {error}. Mend it, or export it again.") from None

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        units = enumerate(self._units(), 1)
        for span in spans:
            for number, unit in units:
                if number in span:
                    yield number, _sides(unit)
                if number + 1 >= span.stop:
                    break
