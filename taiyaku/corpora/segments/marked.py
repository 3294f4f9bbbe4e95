"""A segment: text with inline codes.

HTML, Markdown, placeholders, XLIFF, TMX and PO all give this type.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from taiyaku.language.offsets import Offsets

Role = Literal["opening", "closing", "lone", "value"]
"""A `value` stands for a word, such as a name or a number.

A `lone` code is other formatting, such as a line break.
"""


@dataclass(frozen=True)
class Code:
    """One code in a text.

    Attributes:
        key: An opening and a closing code pair up if they have the same one.
        identity: What it is known by in a translation, whatever its form there. None is a mark that
            is never copied.
        word: How it reads as text.
        keeps_order: Whether it must stay after the code before it.
        is_unnumbered: Whether it is a placeholder that takes the next argument, as `%s` does.
    """

    start: int
    end: int
    role: Role
    key: str
    label: str
    identity: str | None
    word: str = ""
    keeps_order: bool = False
    is_unnumbered: bool = False


@dataclass(frozen=True)
class Span:
    """What a pair of tags encloses, a lone tag, or a span that was given by offsets and has no
    tags.

    Attributes:
        start: Where it begins in its text, its tags included.
        end: Where it ends.
        label: The tag's name, or the span's label.
        opening: The opening or lone tag, as written.
        closing: The closing tag.
        code: That tag's code.
    """

    start: int
    end: int
    label: str
    opening: str = ""
    closing: str = ""
    code: Code | None = None

    @property
    def identity(self) -> str | None:
        return self.code.identity if self.code else self.label

    @property
    def is_value(self) -> bool:
        return self.code is not None and self.code.role == "value"

    @property
    def unpaired(self) -> bool:
        """Whether it is an opening or closing code whose partner is missing, or lies across another
        pair.
        """
        return (
            self.code is not None and self.code.role in ("opening", "closing") and not self.closing
        )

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
        codes: Its codes in order.
    """

    raw: str
    plain: str
    spans: Sequence[Span] = ()
    codes: Sequence[Code] = ()

    @classmethod
    def of_codes(cls, raw: str, codes: Sequence[Code], hidden: Iterable[Offsets] = ()) -> "Marked":
        """Codes that cross, or lack a partner, are taken as lone.

        The `hidden` parts are neither text nor tags.
        """

        def lone(code: Code) -> Span:
            return Span(code.start, code.end, code.label, raw[code.start : code.end], "", code)

        codes = sorted(codes, key=lambda code: code.start)
        spans = list[Span]()
        stack = list[Code]()
        for code in codes:
            if code.role == "opening":
                stack.append(code)
            elif code.role == "closing" and any(opening.key == code.key for opening in stack):
                while (opening := stack.pop()).key != code.key:
                    spans.append(lone(opening))
                tags = raw[opening.start : opening.end], raw[code.start : code.end]
                spans.append(Span(opening.start, code.end, opening.label, *tags, opening))
            else:
                spans.append(lone(code))
        spans += map(lone, stack)
        return cls(
            raw, covered(raw, codes, hidden, " "), sorted(spans, key=lambda span: span.start), codes
        )


def covered(raw: str, codes: Iterable[Code], hidden: Iterable[Offsets], blank: str) -> str:
    """With a `blank` for each character that is not text."""
    characters = list(raw)
    for start, end in [*hidden, *((code.start, code.end) for code in codes)]:
        characters[start:end] = blank * (end - start)
    return "".join(characters)


def parents(spans: Sequence[Span]) -> list[int | None]:
    """For spans in the order in which they open, the innermost earlier one that holds each."""
    found: list[int | None] = []
    for n, span in enumerate(spans):
        above = n - 1 if n else None
        while above is not None and not spans[above].holds(span):
            above = found[above]
        found.append(above)
    return found


def insert_tags(text: str, spans: Sequence[Span], places: Sequence[Offsets]) -> str:
    """`text` with each span's tags at its place. Places must nest as the spans do."""
    children = defaultdict(list)
    for n, parent in enumerate(parents(spans)):
        children[parent].append(n)

    def in_order(parent: int | None) -> list[tuple[int, bool]]:
        return [(n, False) for n in sorted(children[parent], key=places.__getitem__)][::-1]

    pieces = []
    position = 0
    waiting = in_order(None)
    while waiting:
        n, closes = waiting.pop()
        pieces += [
            text[position : places[n][closes]],
            spans[n].closing if closes else spans[n].opening,
        ]
        position = places[n][closes]
        if not closes:
            waiting += [(n, True), *in_order(n)]
    return "".join(pieces) + text[position:]
