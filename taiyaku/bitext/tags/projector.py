"""Moving the spans of sentences to their translations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.tags.markup import Marked, Span, insert_tags
from taiyaku.bitext.tags.placement import place_spans
from taiyaku.bitext.tags.words import Words, split_side
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.shipped.linear import LinearModel

Brackets = Literal["inside", "outside"]
"""Where brackets go that only the translation has."""

UNSURE, NO_ROOM, UNPAIRED = "unsure of the place", "no words found", "no partner tag"
_LEAST_CONFIDENCE = 0.5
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
        spans: One for each span of the source, in their order, but for tags that the translation already had.
    """

    text: str
    spans: list[ProjectedSpan]


@dataclass(frozen=True)
class MarkedPair:
    """A source with spans, and its translation. `japanese` and `tokenized` have a value for each."""

    source: Marked
    target: Marked
    japanese: tuple[bool, bool]
    tokenized: tuple[bool, bool] = (False, False)

    def missing(self) -> list[Span]:
        """The source's spans, but for tags that the translation has: those written alike, then those of one key."""
        spans, present = list(self.source.spans), list(self.target.spans)
        for name in ("opening", "key"):
            spans, present = _unmatched(spans, present, name), _unmatched(present, spans, name)
        return spans


def _unmatched(spans: list[Span], others: list[Span], attribute: str) -> list[Span]:
    """Each of the `others` cancels the first of `spans` with the same `attribute`."""
    left, kept = Counter(getattr(other, attribute) for other in others), []
    for span in spans:
        left[getattr(span, attribute)] -= 1
        if left[getattr(span, attribute)] < 0:
            kept.append(span)
    return kept


@dataclass(frozen=True)
class Projector:
    grids: Grids
    subwords: Subwords
    brackets: Brackets = "inside"
    model: LinearModel = field(default_factory=lambda: LinearModel.shipped("bitext/tags"))

    def split(self, pair: MarkedPair) -> tuple[Words, Words]:
        source, target = (
            split_side(side, japanese, tokenized, self.subwords)
            for side, japanese, tokenized in zip((pair.source, pair.target), pair.japanese, pair.tokenized, strict=True)
        )
        return source, target

    def __call__(self, pairs: Sequence[MarkedPair]) -> list[Projection]:
        """Only pairs with something to move are aligned."""
        missing = [pair.missing() for pair in pairs]
        words = {
            n: self.split(pair)
            for n, pair in enumerate(pairs)
            if 0 < len(missing[n]) <= _MOST_SPANS
            and max(len(pair.source.raw), len(pair.target.raw)) <= MAX_SENTENCE_CHARACTERS
        }
        grids = dict(zip(words, self.grids([(s.texts, t.texts) for s, t in words.values()]), strict=True))
        results = []
        for n, (pair, spans) in enumerate(zip(pairs, missing, strict=True)):
            grid = grids.get(n)
            if grid and len(words[n][1]):
                results.append(self._placed(spans, *words[n], grid))
            else:
                results.append(_appended(spans, pair.target.raw, EMPTY_SIDE if grid else TOO_LONG))
        return results

    def _placed(self, spans: list[Span], source: Words, target: Words, grid: WordGrid) -> Projection:
        order = sorted(range(len(spans)), key=lambda n: (spans[n].start, -spans[n].end))
        nested = [spans[n] for n in order]
        found = place_spans(nested, source, target, grid, self.model, self.brackets == "inside")
        results = {}
        for n, span, ((start, end), confidence) in zip(order, nested, found, strict=True):
            emptied = start == end and bool(source.within(span.start, span.end))
            unsure = UNSURE if confidence < _LEAST_CONFIDENCE else None
            doubt = UNPAIRED if span.unpaired else NO_ROOM if emptied else unsure
            results[n] = ProjectedSpan(span.label, start, end, round(confidence, 3), doubt)
        text = target.side.raw
        if any(span.opening for span in spans):
            text = insert_tags(text, nested, [place for place, _ in found])
        return Projection(text, [results[n] for n in range(len(spans))])


def _appended(spans: list[Span], text: str, cause: str) -> Projection:
    """Tags that cannot be placed are kept, empty, at the end."""
    end = len(text)
    tagged = insert_tags(text, spans, [(end, end)] * len(spans))
    return Projection(tagged, [ProjectedSpan(span.label, end, end, 0.0, cause) for span in spans])
