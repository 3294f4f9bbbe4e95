"""A translators' file as a row of units. Joined in order, they are the file again."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from taiyaku.corpora.segments.elements import as_text, of_content
from taiyaku.corpora.segments.inline import Markup
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.text import TextFile

_LANGUAGES = {"jp": "ja", "jpn": "ja", "eng": "en"}
Edit = tuple[int, int, str]
"""A stretch of a unit's text, and what takes its place."""


def language_name(code: str) -> str:
    """Without its region. Japanese in another script, such as `ja-Latn`, stays apart."""
    first, *rest = code.lower().replace("_", "-").split("-")
    return (
        code
        if any(len(part) == 4 and part != "jpan" for part in rest) and first != "en"
        else _LANGUAGES.get(first, first)
    )


@dataclass(frozen=True)
class Content:
    """One language's `text` of a segment, which is written from `start` to `end` of its unit. Here it is XML."""

    text: str
    start: int
    end: int
    closing: str = ""
    """The end tag that an element such as `<target/>` lacks."""

    def as_text(self) -> str:
        return as_text(self.text)

    @staticmethod
    def parse(text: str, markup: Markup | None) -> Marked:
        return of_content(text, markup or "html")

    def replaced_by(self, text: str) -> Edit:
        """CDATA stays CDATA, unless it gains an element."""
        if self.closing:
            return self.start - len("/>"), self.end, f">{text}{self.closing}"
        if self.text.startswith("<![CDATA[") and self.text.find("]]>") == len(self.text) - 3 and "<" not in text:
            text = f"<![CDATA[{html.unescape(text).replace(']]>', ']]]]><![CDATA[>')}]]>"
        return self.start, self.end, text


@dataclass(frozen=True)
class Segment:
    """Its `contents` by language, the source's first. A `locked` one must not change."""

    contents: dict[str, Content]
    locked: bool = False


@dataclass(frozen=True)
class Layout:
    """What is in a unit.

    Attributes:
        outer_codes: What gives its translation the codes that stand between the source's segments.
        variants: The code of each language that it has in several variants, the one that is read first.
    """

    id: str = ""
    segments: list[Segment] = field(default_factory=list)
    document: str | None = None
    outer_codes: list[Edit] = field(default_factory=list)
    variants: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Unit:
    """`text` and what stands `before` it. A file's last one has only that. `read` parses it."""

    before: str
    text: str
    read: Callable[[], Layout] = Layout


def edited(text: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


@dataclass(frozen=True)
class Format:
    """In a format that `has_source`, a unit may wait for its translation, and codes move only from the source."""

    name: str
    suffixes: tuple[str, ...]
    start: str
    units: Callable[[TextFile], Iterator[Unit]]
    has_source: bool
