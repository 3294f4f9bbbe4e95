"""A segment: text with inline codes.

HTML, Markdown, placeholders, XLIFF, TMX and PO all give this type.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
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
    """What a pair of tags encloses, a lone tag, or a span without tags that offsets gave.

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
        """Whether it is one end of a pair whose other is missing, or lies across another pair."""
        is_an_end = self.code is not None and self.code.role in ("opening", "closing")
        return is_an_end and not self.closing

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
    def of_codes(cls, raw: str, codes: Sequence[Code], hidden: Iterable[Offsets]) -> "Marked":
        """Codes that cross or lack a partner are lone. `hidden` parts are neither text nor tags."""
        codes = sorted(codes, key=attrgetter("start"))
        spans: dict[int, Span] = {}
        stack = []
        for code in codes:
            tag = raw[code.start : code.end]
            if code.role == "opening":
                stack.append(code)
            if code.role == "closing" and any(opening.key == code.key for opening in stack):
                while (opening := stack.pop()).key != code.key:
                    pass
                spans[opening.start] = replace(spans[opening.start], end=code.end, closing=tag)
            else:
                spans[code.start] = Span(code.start, code.end, code.label, tag, "", code)
        return cls(raw, covered(raw, codes, hidden, " "), list(spans.values()), codes)


def covered(raw: str, codes: Iterable[Code], hidden: Iterable[Offsets], blank: str) -> str:
    """With a `blank` for each character that is not text."""
    characters = list(raw)
    for start, end in [*hidden, *((code.start, code.end) for code in codes)]:
        characters[start:end] = blank * (end - start)
    return "".join(characters)


def parents(spans: Sequence[Span]) -> list[int | None]:
    """For spans in the order in which they open, the innermost earlier one that holds each."""
    holders: list[int | None] = []
    for n, span in enumerate(spans):
        above = n - 1 if n else None
        while above is not None and not spans[above].holds(span):
            above = holders[above]
        holders.append(above)
    return holders


def insert_tags(text: str, spans: Sequence[Span], places: Sequence[Offsets]) -> str:
    """`text` with each span's tags at its place. Places must nest as the spans do."""
    children = defaultdict[int | None, list](list)
    holders = parents(spans)
    for n in sorted(range(len(spans)), key=places.__getitem__):
        children[holders[n]].insert(0, (n, False))
    # A stack and not recursion, for tags may nest thousands deep.
    waiting = children[None]
    pieces = list[str]()
    done = 0
    while waiting:
        n, closes = waiting.pop()
        place = places[n][closes]
        pieces += text[done:place], spans[n].closing if closes else spans[n].opening
        done = place
        if not closes:
            waiting += (n, True), *children[n]
    return "".join(pieces) + text[done:]
