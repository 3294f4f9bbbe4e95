"""A source with spans beside its translation, and which of the spans that lacks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from taiyaku.corpora.segments import icu
from taiyaku.corpora.segments.marked import Marked, Span


@dataclass(frozen=True)
class MarkedPair:
    """`japanese` and `tokenized` have a value for each side.

    Attributes:
        parse: What made the sides of their text. None if their spans were given by offsets.
        elsewhere: The identities of the codes that the rest of the translation's unit has to spare.
    """

    source: Marked
    target: Marked
    japanese: tuple[bool, bool]
    tokenized: tuple[bool, bool] = (False, False)
    parse: Callable[[str], Marked] | None = None
    elsewhere: frozenset[str | None] = frozenset()

    def missing(self) -> list[Span]:
        """The source's spans, but for those that the translation has: first those written alike, then by identity."""
        spans = [
            span for span in self.source.spans if span.identity is not None and span.identity not in self.elsewhere
        ]
        present = list(self.target.spans)
        for name in ("opening", "identity"):
            spans, present = _unmatched(spans, present, name), _unmatched(present, spans, name)
        closers = Counter(code.identity for code in self.target.codes if code.role == "closing")
        # The translation may have as a pair what the source has across another pair.
        return [span for span in spans if not (span.unpaired and closers[span.identity])]

    def stretches(self) -> Iterator[tuple[int, int, "MarkedPair"]]:
        """The pairs of an ICU message's branches, each with its place in the translation. Any other pair is one."""
        sources, targets = icu.stretches(self.source.plain), icu.stretches(self.target.plain)
        if self.parse is None or len(sources) == len(targets) == 1:
            yield 0, len(self.target.raw), self
            return
        for place, (start, end) in targets.items():
            if theirs := icu.counterpart(place if len(targets) > 1 else ("0", "other", "0"), sources):
                beside = (own for other, own in targets.items() if other != place and other[:-1] == place[:-1])
                spare = {
                    code.identity for first, last in beside for code in self.target.codes if first <= code.start < last
                }
                source, target = (
                    self.parse(self.source.raw[slice(*sources[theirs])]),
                    self.parse(self.target.raw[start:end]),
                )
                yield start, end, replace(self, source=source, target=target, elsewhere=self.elsewhere | spare)


def _unmatched(spans: list[Span], others: list[Span], attribute: str) -> list[Span]:
    """Each of the `others` cancels the first of `spans` with the same `attribute`."""
    left, kept = Counter(getattr(other, attribute) for other in others), []
    for span in spans:
        left[getattr(span, attribute)] -= 1
        if left[getattr(span, attribute)] < 0:
            kept.append(span)
    return kept


def in_groups(spans: Sequence[Span], source: Marked) -> list[tuple[Span, list[Span]]]:
    """Codes with no text among them move as one, such as a link round a value. Each span comes with its members."""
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
            joins = last and last.opening and not last.closing and not last.unpaired and last.end == span.start
            first, members = groups.pop() if joins else (span, [])
            code = first.code if first.is_value else code
            kind = code and replace(code, role="value" if code.role == "value" else "lone")
            groups.append(
                (
                    Span(first.start, span.end, first.label, source.raw[first.start : span.end], "", kind),
                    [*members, span],
                )
            )
        else:
            groups.append((span, [span]))
    return groups
