"""A source with spans beside its translation, and which of the spans that lacks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from taiyaku.corpora.segments import icu
from taiyaku.corpora.segments.marked import Marked, Span
from taiyaku.language.offsets import edited

_LIKE_A_CODE = re.compile(r"%[!-~]|[{$]|<[^\s<>]|&lt;\S")


@dataclass(frozen=True)
class MarkedPair:
    """`japanese` and `tokenized` have a value for each side.

    Attributes:
        parse: What made the sides of their text. None if their spans were given by offsets.
        elsewhere: The identities of the codes that the rest of the translation's unit has to spare.
        is_written_back: Whether the result replaces a translation in its own file.
    """

    source: Marked
    target: Marked
    japanese: tuple[bool, bool]
    tokenized: tuple[bool, bool] = (False, False)
    parse: Callable[[str], Marked] | None = None
    elsewhere: frozenset[str | None] = frozenset()
    is_written_back: bool = False

    def _differences(self) -> tuple[list[Span], list[Span]]:
        """The spans that only the source has, and only the translation.

        Those written alike are matched first.
        """
        spans = [span for span in self.source.spans if span.identity not in {None, *self.elsewhere}]
        present = [span for span in self.target.spans if span.identity is not None]
        for key in (attrgetter("opening"), attrgetter("identity"), _value_or_self):
            spans, present = _unmatched(spans, present, key), _unmatched(present, spans, key)
        return spans, present

    def _lookalikes(self) -> set[str]:
        """The first signs of text that is like a code, as `<なし>` is, in the translation alone."""
        source, target = (
            Counter(_LIKE_A_CODE.findall(unicodedata.normalize("NFKC", side.plain)))
            for side in (self.source, self.target)
        )
        return {text[0] for text in target - source}

    def missing(self) -> list[Span]:
        """The source's spans that the translation lacks."""
        spans, _ = self._differences()
        closers = {code.identity for code in self.target.codes if code.role == "closing"}
        # The translation may have as a pair what the source has across another pair, and may
        # translate `<none>`.
        return [
            span
            for span in spans
            if not (span.unpaired and (span.identity in closers or "<" in self._lookalikes()))
        ]

    def doubt(self) -> str | None:
        """Why a code that seems to be missing may not be.

        One with an id cannot be mistaken for another.
        """
        signs = self._lookalikes() | {span.opening[:1] for span in self._differences()[1]}
        for span in self.missing():
            if span.is_value and span.opening in self.target.raw:
                return f"it has {span.opening} already, though less often than its source"
            may_be_mistaken = (span.is_value or self.is_written_back) and " id=" not in span.opening
            if may_be_mistaken and span.opening[:1] in signs:
                return f"it may have {span.opening} in another form"
        return None

    def stretches(self) -> Iterator[tuple[int, int, "MarkedPair"]]:
        """The pairs of an ICU message's branches, each with its place in the translation.

        Any other pair is one.
        """
        sources = icu.stretches(self.source.plain)
        targets = icu.stretches(self.target.plain)
        if self.parse is None or len(sources) == len(targets) == 1:
            yield 0, len(self.target.raw), self
            return
        for branch, (start, end) in targets.items():
            theirs = icu.counterpart(branch if len(targets) > 1 else ("0", "other", "0"), sources)
            if not theirs:
                continue
            # A code may have moved to the other side of an inner choice in the same branch.
            spare = self.elsewhere | {
                code.identity
                for other, (first, last) in targets.items()
                if other != branch and other[:-1] == branch[:-1]
                for code in self.target.codes
                if first <= code.start < last
            }
            source = self.parse(self.source.raw[slice(*sources[theirs])])
            target = self.parse(self.target.raw[start:end])
            yield start, end, replace(self, source=source, target=target, elsewhere=spare)


def _value_or_self(span: Span) -> object:
    """Angular gives one value another id in each branch of a message."""
    return span.code.word if span.code and span.is_value and span.code.word else id(span)


def _unmatched(spans: list[Span], others: list[Span], key: Callable[[Span], object]) -> list[Span]:
    """Each of the `others` cancels the first of `spans` with the same `key`."""
    left = Counter(map(key, others))
    kept = []
    for span in spans:
        left[key(span)] -= 1
        if left[key(span)] < 0:
            kept.append(span)
    return kept


def bare_text(side: Marked) -> str:
    """Its text without its codes."""
    return edited(side.raw, [(code.start, code.end, "") for code in side.codes])


def bare_spans(side: Marked) -> list[Span]:
    """Its spans, with their places in the `bare_text`."""

    def moved(place: int) -> int:
        return place - sum(code.end - code.start for code in side.codes if code.end <= place)

    return [replace(span, start=moved(span.start), end=moved(span.end)) for span in side.spans]


def in_groups(spans: Sequence[Span], source: Marked) -> dict[Span, list[Span]]:
    """The spans to place, outer ones first, each with those of the `spans` that it stands for.

    Codes with no text among them move as one lone tag, such as a link round a value.
    """
    groups: dict[Span, list[Span]] = {}
    wanted = set(spans)
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        last = next(reversed(groups), None)
        lone = last if last and last.opening and not last.closing else None
        if lone and lone.holds(span):
            groups[lone].append(span)
            continue
        inside = list(filter(span.holds, source.spans)) if span.closing else [span]
        has_text = sum(len(one.opening + one.closing) for one in inside) != span.end - span.start
        if has_text or span.unpaired or not (span.code and wanted.issuperset(inside)):
            groups[span] = [span]
            continue
        first = lone if lone and lone.end == span.start and not lone.unpaired else span
        values = [one.code for one in (first, *inside) if one.code and one.is_value]
        code = values[0] if values else replace(span.code, role="lone")
        tags = source.raw[first.start : span.end]
        members = groups.pop(first, [])
        groups[Span(first.start, span.end, first.label, tags, "", code)] = [*members, span]
    return groups
