"""Moving the spans of sentences to their translations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.tags.checking import OUT_OF_ORDER, fault_in
from taiyaku.bitext.tags.pairs import MarkedPair, bare_spans, bare_text, in_groups
from taiyaku.bitext.tags.placement import places_of, widen
from taiyaku.bitext.tags.search import best_ranges
from taiyaku.bitext.tags.words import Words, split_side
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG
from taiyaku.corpora.segments.marked import Span, insert_tags
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.language.offsets import edited

Brackets = Literal["inside", "outside"]
"""Where brackets go that only the translation has."""

_LEAST_CONFIDENCE = 0.8
_MOST_SPANS = 200


@dataclass(frozen=True)
class ProjectedSpan:
    """A span in the translation.

    Attributes:
        label: The tag's name, or the span's label.
        start: Where it begins in the translation as given, in characters.
        end: Where it ends. For a lone tag that is `start`.
        confidence: From 0 to 1, the probability that both ends are right.
        doubt: Why a person should look at it, or None.
    """

    label: str
    start: int
    end: int
    confidence: float
    doubt: str | None


@dataclass(frozen=True)
class Projection:
    """One pair's result.

    Attributes:
        text: The translation, with the source's tags if it had any.
        spans: One for each span of the source, in their order, but for tags that the translation
            already had.
        fault: Why the translation was left as it was, if placing the tags would have broken its
            markup.
    """

    text: str
    spans: list[ProjectedSpan]
    fault: str | None = None


@dataclass(frozen=True)
class Projector:
    grids: Grids
    subwords: Subwords
    brackets: Brackets = "inside"

    def aligned(self, pairs: Sequence[MarkedPair]) -> list[tuple[Words, Words, WordGrid | None]]:
        """Each pair's pieces of both sides, and the grid between them."""
        sides = [
            [
                split_side(side, pair.japanese[n], pair.tokenized[n], self.subwords)
                for n, side in enumerate((pair.source, pair.target))
            ]
            for pair in pairs
        ]
        grids = self.grids([(source.texts, target.texts) for source, target in sides])
        return [(source, target, grid) for (source, target), grid in zip(sides, grids, strict=True)]

    def __call__(self, pairs: Sequence[MarkedPair]) -> list[Projection]:
        stretches = [list(pair.stretches()) for pair in pairs]
        projections = self._each([part for parts in stretches for *_, part in parts])
        results = []
        for pair, parts in zip(pairs, stretches, strict=True):
            edits = []
            spans = []
            fault = None
            for (start, end, _), part in zip(parts, projections, strict=False):
                edits.append((start, end, part.text))
                spans += [replace(s, start=start + s.start, end=start + s.end) for s in part.spans]
                fault = fault or part.fault
            if fault:
                results.append(Projection(pair.target.raw, [], fault))
            else:
                results.append(Projection(edited(pair.target.raw, edits), spans))
        return results

    def _each(self, pairs: Sequence[MarkedPair]) -> Iterator[Projection]:
        """Only pairs with something to move are aligned."""
        missing = [pair.missing() for pair in pairs]
        wanted = {
            n: pair
            for n, pair in enumerate(pairs)
            if 0 < len(missing[n]) <= _MOST_SPANS
            and max(len(pair.source.raw), len(pair.target.raw)) <= MAX_SENTENCE_CHARACTERS
        }
        aligned = dict(zip(wanted, self.aligned(list(wanted.values())), strict=True))
        for n, (pair, spans) in enumerate(zip(pairs, missing, strict=True)):
            source, target, grid = aligned.get(n, (None, None, None))
            if not spans:
                yield Projection(pair.target.raw, [])
                continue
            if _is_a_copy(pair, spans):
                moved = bare_spans(pair.source)
                placed = [ProjectedSpan(s.label, s.start, s.end, 1.0, None) for s in moved]
                result = Projection(pair.source.raw, placed)
            elif grid and source is not None and target:
                result = self._placed(spans, source, target, grid)
            else:
                result = _appended(spans, pair.target.raw, EMPTY_SIDE if grid else TOO_LONG)
            yield replace(result, fault=_fault(pair, spans, result))

    def _placed(
        self, spans: list[Span], source: Words, target: Words, grid: WordGrid
    ) -> Projection:
        groups = in_groups(spans, source.side)
        nested = list(groups)
        ranges, confidences = best_ranges(nested, source, target, grid)
        widen(ranges, nested, source, target, self.brackets == "inside")
        places = places_of(ranges, nested, source, target)
        results = {}
        for span, (start, end), confidence in zip(nested, places, confidences, strict=True):
            doubt = None
            # In XLIFF a pair may lie across two segments.
            if span.unpaired and span.code and not span.code.key.startswith("#"):
                doubt = "no partner tag"
            elif start == end and source.within(span.start, span.end):
                doubt = "no words found"
            elif confidence < _LEAST_CONFIDENCE:
                doubt = "unsure of the place"
            for one in groups[span]:
                results[one] = ProjectedSpan(one.label, start, end, round(confidence, 3), doubt)
        text = target.side.raw
        if any(span.opening for span in spans):
            text = insert_tags(text, nested, places)
        return Projection(text, [results[span] for span in spans])


def _is_a_copy(pair: MarkedPair, missing: list[Span]) -> bool:
    """Whether the translation is its source without the codes, as one of marks alone is."""
    source = pair.source
    lacks_all = bool(source.codes) and len(missing) == len(source.spans)
    return lacks_all and bare_text(source) == pair.target.raw


def _appended(spans: list[Span], text: str, cause: str) -> Projection:
    """Tags that cannot be placed are kept, empty, at the end."""
    end = len(text)
    tagged = insert_tags(text, spans, [(end, end)] * len(spans))
    return Projection(tagged, [ProjectedSpan(span.label, end, end, 0.0, cause) for span in spans])


def _fault(pair: MarkedPair, spans: list[Span], result: Projection) -> str | None:
    """Why the `result` of adding these `spans` must not replace the translation."""
    if not pair.parse:
        return None
    if doubt := pair.doubt():
        return doubt
    # Two of `%s` look the same in either order, so the text alone does not show a swap.
    both = zip(spans, result.spans, strict=True)
    places = [placed.start for span, placed in both if span.code and span.code.is_unnumbered]
    if places != sorted(places):
        return OUT_OF_ORDER
    starts = {
        n for span in spans for n in (span.start, span.end - len(span.closing or span.opening))
    }
    added = [code for code in pair.source.codes if code.start in starts]
    return fault_in(result.text, pair.source, pair.target, added, pair.parse)
