"""Moving the spans of sentences to their translations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.tags.checking import OUT_OF_ORDER, fault_in
from taiyaku.bitext.tags.pairs import MarkedPair, in_groups
from taiyaku.bitext.tags.placement import place_spans
from taiyaku.bitext.tags.words import Words, split_side
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG
from taiyaku.corpora.segments.marked import Span, insert_tags
from taiyaku.corpora.segments.units import edited
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.shipped.linear import LinearModel

Brackets = Literal["inside", "outside"]
"""Where brackets go that only the translation has."""

UNSURE = "unsure of the place"
NO_ROOM = "no words found"
UNPAIRED = "no partner tag"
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
    model: LinearModel = field(default_factory=lambda: LinearModel.shipped("bitext/tags"))

    def split(self, pair: MarkedPair) -> tuple[Words, Words]:
        source, target = (
            split_side(side, japanese, tokenized, self.subwords)
            for side, japanese, tokenized in zip(
                (pair.source, pair.target), pair.japanese, pair.tokenized, strict=True
            )
        )
        return source, target

    def __call__(self, pairs: Sequence[MarkedPair]) -> list[Projection]:
        stretches = [list(pair.stretches()) for pair in pairs]
        found = iter(self._each([own for parts in stretches for *_, own in parts]))
        results = []
        for pair, parts in zip(pairs, stretches, strict=True):
            own = [(start, end, next(found)) for start, end, _ in parts]
            spans = [
                replace(one, start=one.start + at, end=one.end + at)
                for at, _, part in own
                for one in part.spans
            ]
            text = edited(pair.target.raw, [(start, end, part.text) for start, end, part in own])
            fault = next((part.fault for *_, part in own if part.fault), None)
            results.append(
                Projection(pair.target.raw, [], fault) if fault else Projection(text, spans)
            )
        return results

    def _each(self, pairs: Sequence[MarkedPair]) -> Iterator[Projection]:
        """Only pairs with something to move are aligned."""
        missing = [pair.missing() for pair in pairs]
        words = {
            n: self.split(pair)
            for n, pair in enumerate(pairs)
            if 0 < len(missing[n]) <= _MOST_SPANS
            and max(len(pair.source.raw), len(pair.target.raw)) <= MAX_SENTENCE_CHARACTERS
        }
        grids = dict(
            zip(words, self.grids([(s.texts, t.texts) for s, t in words.values()]), strict=True)
        )
        for n, (pair, spans) in enumerate(zip(pairs, missing, strict=True)):
            grid = grids.get(n)
            if spans and (copied := _as_in_source(pair, spans)):
                result = copied
            elif grid and len(words[n][1]):
                result = self._placed(spans, *words[n], grid)
            else:
                result = _appended(spans, pair.target.raw, EMPTY_SIDE if grid else TOO_LONG)
            edges = {
                edge
                for span in spans
                for edge in (span.start, span.end - len(span.closing or span.opening))
            }
            added = [code for code in pair.source.codes if code.start in edges]
            fault = (
                pair.parse
                and spans
                and (
                    pair.doubt()
                    or _swapped_arguments(spans, result)
                    or fault_in(result.text, pair.source, pair.target, added, pair.parse)
                )
            )
            yield Projection(pair.target.raw, [], fault) if fault else result

    def _placed(
        self, spans: list[Span], source: Words, target: Words, grid: WordGrid
    ) -> Projection:
        groups = in_groups(sorted(spans, key=lambda span: (span.start, -span.end)), source.side)
        nested = [span for span, _ in groups]
        found = place_spans(nested, source, target, grid, self.model, self.brackets == "inside")
        results: dict[Span, ProjectedSpan] = {}
        for (span, members), ((start, end), confidence) in zip(groups, found, strict=True):
            emptied = start == end and bool(source.within(span.start, span.end))
            unsure = UNSURE if confidence < _LEAST_CONFIDENCE else None
            # In XLIFF a pair may lie across two segments.
            is_lost = span.unpaired and span.code and not span.code.key.startswith("#")
            doubt = UNPAIRED if is_lost else NO_ROOM if emptied else unsure
            results |= {
                own: ProjectedSpan(own.label, start, end, round(confidence, 3), doubt)
                for own in members
            }
        text = target.side.raw
        if any(span.opening for span in spans):
            text = insert_tags(text, nested, [place for place, _ in found])
        return Projection(text, [results[span] for span in spans])


def _swapped_arguments(spans: list[Span], result: Projection) -> str | None:
    """Two of `%s` look the same in either order."""
    both = zip(spans, result.spans, strict=True)
    places = [placed.start for span, placed in both if span.code and span.code.is_unnumbered]
    return None if places == sorted(places) else OUT_OF_ORDER


def _as_in_source(pair: MarkedPair, spans: list[Span]) -> Projection | None:
    """A translation that is its source's own text, as one of marks alone is, takes the codes in the
    same places.
    """
    source = pair.source
    cuts = [(code.start, code.end, "") for code in pair.source.codes]
    if not cuts or len(spans) < len(source.spans) or edited(source.raw, cuts) != pair.target.raw:
        return None

    def moved(place: int) -> int:
        return place - sum(end - start for start, end, _ in cuts if end <= place)

    return Projection(
        source.raw,
        [ProjectedSpan(own.label, moved(own.start), moved(own.end), 1.0, None) for own in spans],
    )


def _appended(spans: list[Span], text: str, cause: str) -> Projection:
    """Tags that cannot be placed are kept, empty, at the end."""
    end = len(text)
    tagged = insert_tags(text, spans, [(end, end)] * len(spans))
    return Projection(tagged, [ProjectedSpan(span.label, end, end, 0.0, cause) for span in spans])
