"""A source with spans beside its translation, and which of the spans that lacks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from taiyaku.corpora.segments import icu
from taiyaku.corpora.segments.marked import Marked, Span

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
        """The first signs of what is like a code, and is in the translation's text alone, as
        `<なし>` and `%Y` are.
        """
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
            if (
                (span.is_value or self.is_written_back)
                and span.opening[:1] in signs
                and " id=" not in span.opening
            ):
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
        for place, (start, end) in targets.items():
            if theirs := icu.counterpart(
                place if len(targets) > 1 else ("0", "other", "0"), sources
            ):
                beside = (
                    own
                    for other, own in targets.items()
                    if other != place and other[:-1] == place[:-1]
                )
                spare = {
                    code.identity
                    for first, last in beside
                    for code in self.target.codes
                    if first <= code.start < last
                }
                source = self.parse(self.source.raw[slice(*sources[theirs])])
                target = self.parse(self.target.raw[start:end])
                yield (
                    start,
                    end,
                    replace(self, source=source, target=target, elsewhere=self.elsewhere | spare),
                )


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


def in_groups(spans: Sequence[Span], source: Marked) -> list[tuple[Span, list[Span]]]:
    """Codes with no text among them move as one, such as a link round a value.

    Each span comes with its members.
    """
    groups: list[tuple[Span, list[Span]]] = []
    wanted = set(spans)
    for span in spans:
        last = groups[-1][0] if groups else None
        inside = [own for own in source.spans if span.holds(own)] if span.closing else [span]
        written = sum(len(own.opening) + len(own.closing) for own in inside)
        is_bare = bool(span.opening) and wanted.issuperset(inside) and not span.unpaired
        is_bare &= written == span.end - span.start
        if last and not last.closing and last.opening and last.holds(span):
            groups[-1][1].append(span)
            continue
        if is_bare:
            code = next((own.code for own in inside if own.is_value), span.code)
            joins = (
                last
                and last.opening
                and not last.closing
                and not last.unpaired
                and last.end == span.start
            )
            first, members = groups.pop() if joins else (span, [])
            code = first.code if first.is_value else code
            kind = code and replace(code, role="value" if code.role == "value" else "lone")
            groups.append(
                (
                    Span(
                        first.start,
                        span.end,
                        first.label,
                        source.raw[first.start : span.end],
                        "",
                        kind,
                    ),
                    [*members, span],
                )
            )
        else:
            groups.append((span, [span]))
    return groups
