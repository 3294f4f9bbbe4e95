"""Text with inline tags: finding the tags, pairing them, and writing them into other text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from taiyaku.language.offsets import Offsets

ATTRIBUTES = r"""(?:\s+[^\s"'<>=/]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+?))*\s*"""
_TAG = re.compile(rf"<(/?)([A-Za-z][A-Za-z0-9_:.-]*|[0-9]+){ATTRIBUTES}(/?)>")
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}


@dataclass(frozen=True)
class Code:
    """One tag in a text. An opening and a closing code pair up if they have the same `key`."""

    start: int
    end: int
    role: Literal["opening", "closing", "lone"]
    key: str
    label: str


@dataclass(frozen=True)
class Span:
    """What a pair of tags encloses, a lone tag, or a span that was given by offsets and has no tags.

    Attributes:
        start: Where it begins in its text, its tags included.
        end: Where it ends.
        label: The tag's name, or the span's label.
        opening: The opening or lone tag, as written.
        closing: The closing tag.
        key: What identifies the tag in a translation that has it already.
        unpaired: Whether it is an opening or closing tag that lacks its partner.
    """

    start: int
    end: int
    label: str
    opening: str = ""
    closing: str = ""
    key: str = ""
    unpaired: bool = False

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Marked:
    """A side of a record.

    Attributes:
        raw: The text as given.
        plain: The same with a space for each character of a tag, so that offsets hold for both.
        spans: Its spans. Those of tags are in the order in which they open.
    """

    raw: str
    plain: str
    spans: Sequence[Span] = field(default_factory=tuple)

    @classmethod
    def of_codes(cls, raw: str, codes: Sequence[Code], hidden: Iterable[Offsets] = ()) -> "Marked":
        """Codes that cross, or lack a partner, are taken as lone. The `hidden` parts are neither text nor tags."""

        def lone(code: Code) -> Span:
            return Span(code.start, code.end, code.label, raw[code.start : code.end], "", code.key, code.role != "lone")

        spans, stack = list[Span](), list[Code]()
        for code in codes:
            if code.role == "opening":
                stack.append(code)
            elif code.role == "closing" and any(opening.key == code.key for opening in stack):
                while (opening := stack.pop()).key != code.key:
                    spans.append(lone(opening))
                tags = raw[opening.start : opening.end], raw[code.start : code.end]
                spans.append(Span(opening.start, code.end, opening.label, *tags, opening.key))
            else:
                spans.append(lone(code))
        plain = list(raw)
        for start, end in [*hidden, *((code.start, code.end) for code in codes)]:
            plain[start:end] = " " * (end - start)
        return cls(raw, "".join(plain), sorted([*spans, *map(lone, stack)], key=lambda span: span.start))

    @classmethod
    def of_tags(cls, raw: str) -> "Marked":
        """Tags as in HTML and XML, or numbered as in `<1>`. Any other `<` is text."""
        codes = []
        for tag in _TAG.finditer(raw):
            closes, name, empty = tag.groups()
            lone = empty or (name.lower() in _VOID and f"</{name}>" not in raw)
            codes.append(Code(*tag.span(), "closing" if closes else "lone" if lone else "opening", name.lower(), name))
        return cls.of_codes(raw, codes)


def parents(spans: Sequence[Span]) -> list[int | None]:
    """For spans in the order in which they open, the innermost earlier one that holds each."""
    return [next((m for m in reversed(range(n)) if spans[m].holds(span)), None) for n, span in enumerate(spans)]


def insert_tags(text: str, spans: Sequence[Span], places: Sequence[Offsets]) -> str:
    """`text` with each span's tags at its place. Places must nest as the spans do."""
    children = defaultdict(list)
    for n, parent in enumerate(parents(spans)):
        children[parent].append(n)

    def in_order(parent: int | None) -> list[tuple[int, bool]]:
        return [(n, False) for n in sorted(children[parent], key=places.__getitem__)][::-1]

    pieces, position, waiting = [], 0, in_order(None)
    while waiting:
        n, closes = waiting.pop()
        pieces += [text[position : places[n][closes]], spans[n].closing if closes else spans[n].opening]
        position = places[n][closes]
        if not closes:
            waiting += [(n, True), *in_order(n)]
    return "".join(pieces) + text[position:]
