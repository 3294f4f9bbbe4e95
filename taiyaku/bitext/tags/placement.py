"""From the pieces that each span takes to its place among the translation's characters."""

from collections.abc import Sequence

from taiyaku.bitext.tags.brackets import enclose, without_brackets
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.marked import Span, parents
from taiyaku.language.offsets import Offsets

_ADVERBS = "never", "always", "not", "already"


def _is_adverb(span: Span, source: Words) -> bool:
    words = source.side.plain[span.start : span.end].lower().split()
    return len(words) == 1 and (words[0].endswith("ly") or words[0] in _ADVERBS)


def _takes_brackets(span: Span, source: Words, added_brackets: bool) -> bool:
    """Brackets go where the source has them. Those that the translator added may go either way."""
    pieces = source.within(span.start, span.end)
    if without_brackets(source.texts, pieces) != pieces:
        return True
    texts = ["", *source.texts, ""]
    return added_brackets and not enclose(texts[pieces.start], texts[pieces.stop + 1])


def widen(
    ranges: list[range], spans: Sequence[Span], source: Words, target: Words, added_brackets: bool
) -> None:
    """Let each range take its adverb's ending and its brackets, where no other span has them."""
    texts = ["", *target.texts, ""]
    present = [edge for span in target.side.spans for edge in (span.start + 1, span.end)]
    for n, parent in reversed(list(enumerate(parents(spans)))):
        span = spans[n]
        first = ranges[n].start
        after = ranges[n].stop
        # The に of 絶対に is a part of its adverb, though the tagger has it as a particle.
        is_free = not present and all(other.start != after for other in ranges)
        if ranges[n] and is_free and texts[after + 1] == "に" and _is_adverb(span, source):
            after += 1
        is_enclosed = ranges[n] and enclose(texts[first], texts[after + 1])
        if is_enclosed and _takes_brackets(span, source, added_brackets):
            is_taken = any(
                pieces.start <= after and first <= pieces.stop and not other.overlaps(span)
                for other, pieces in zip(spans, ranges, strict=True)
            )
            has_tag = any(target.starts[first - 1] < edge <= target.ends[after] for edge in present)
            if not (is_taken or has_tag):
                first -= 1
                after += 1
        ranges[n] = range(first, after)
        if parent is not None:
            outer = ranges[parent]
            ranges[parent] = range(min(first, outer.start), max(after, outer.stop))


def _point(gap: int, span: Span, target: Words) -> int:
    """Where a lone tag stands among the spaces between two pieces."""
    start, end = target.gap(gap)
    if target.side.raw.startswith("  ", start, end):
        return start + 1
    if not gap:
        return start
    if gap == len(target) or not span.is_value:
        return end
    # A value's space is on the side of the words, and not inside a bracket or before a comma.
    before, after = target.texts[gap - 1 : gap + 1]
    return start if before[-1] in "([（「\"'" or (after[0].isalnum() and before != ":") else end


def _with_spaces(pieces: range, span: Span, source: Words, target: Words) -> Offsets:
    """A pair with a space just inside it in the source takes one that the translation can spare.

    That is a space at an end, or beside another.
    """
    start = int(target.starts[pieces[0]])
    end = int(target.ends[pieces[-1]])
    if span.closing:
        inner = source.side.raw[span.start + len(span.opening) : span.end - len(span.closing)]
        padded = f" {target.side.raw} "
        start -= inner.startswith(" ") and padded.endswith("  ", 0, start + 1)
        end += inner.endswith(" ") and padded.startswith("  ", end + 1)
    return start, end


def places_of(
    ranges: list[range], spans: Sequence[Span], source: Words, target: Words
) -> list[Offsets]:
    """Each span's place, within that of the span which holds it."""
    places: list[Offsets] = []
    for span, pieces, parent in zip(spans, ranges, parents(spans), strict=True):
        if pieces:
            start, end = _with_spaces(pieces, span, source, target)
        else:
            start = end = _point(pieces.start, span, target)
        low, high = (0, len(target.side.raw)) if parent is None else places[parent]
        places.append((min(max(start, low), high), min(max(end, low), high)))
    return places
