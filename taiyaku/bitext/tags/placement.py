"""Choosing the places of a sentence's spans together, so that they nest and part as they do in the source."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.brackets import enclose, without_brackets
from taiyaku.bitext.tags.features import candidates
from taiyaku.bitext.tags.markup import Span, parents
from taiyaku.bitext.tags.words import Words
from taiyaku.language.offsets import Offsets
from taiyaku.shipped.linear import LinearModel

_BEAM = 16
# The log probability of leaving a span empty, which is always possible and so loses no tag.
_EMPTY = -30.0


@dataclass(frozen=True)
class _Options:
    """The ranges of pieces that a span may take, with their log probabilities, the best first."""

    first: np.ndarray
    after: np.ndarray
    scores: np.ndarray


def _options(span: Span, source: Words, target: Words, grid: WordGrid, model: LinearModel) -> _Options:
    found = candidates(span, source, target, grid)
    first, after, scores = found.first, found.after, log_softmax(found.logits(model, target))
    if (first < after).any():
        gaps = np.arange(len(target) + 1)
        first, after, scores = np.r_[first, gaps], np.r_[after, gaps], np.r_[scores, np.full(len(gaps), _EMPTY)]
    allowed = np.ones(len(first), bool)
    for present in target.side.spans:
        # A range must hold both of the tags that the translation already has, or neither.
        opens, closes = np.searchsorted(target.starts, (present.start, present.end))
        allowed &= ((first < opens) & (opens < after)) == ((first < closes) & (closes < after))
    order = np.flatnonzero(allowed)[np.argsort(-scores[allowed], kind="stable")]
    return _Options(first[order], after[order], scores[order])


def _search(spans: Sequence[Span], options: Sequence[_Options]) -> list[tuple[range, float]]:
    """A beam search for the highest sum of log probabilities. Spans that cross in the source do not bind each other."""
    beam: list[tuple[float, list[tuple[range, float]]]] = [(0.0, [])]
    for span, own in zip(spans, options, strict=True):
        longer = []
        for total, chosen in beam:
            fits = np.ones(len(own.scores), bool)
            for earlier, (taken, _) in zip(spans, chosen, strict=False):
                if earlier.holds(span):
                    fits &= (taken.start <= own.first) & (own.after <= taken.stop)
                elif not earlier.overlaps(span):
                    fits &= (own.after <= taken.start) | (taken.stop <= own.first)
            for n in np.flatnonzero(fits)[:_BEAM] if fits.any() else [0]:
                score = float(own.scores[n])
                longer.append((total + score, [*chosen, (range(own.first[n], own.after[n]), score)]))
        beam = sorted(longer, key=lambda state: -state[0])[:_BEAM]
    return beam[0][1]


def _takes_brackets(span: Span, source: Words, added: bool) -> bool:
    """Brackets go where the source has its own. Those that the translator `added` may go either way."""
    pieces = source.within(span.start, span.end)
    if without_brackets(source.texts, pieces) != pieces:
        return True
    texts = ["", *source.texts, ""]
    return added and not enclose(texts[pieces.start], texts[pieces.stop + 1])


def _point(gap: int, span: Span, source: Words, target: Words) -> int:
    """Where a lone tag stands among the spaces between two pieces."""
    start, end = target.gap(gap)
    between = target.side.raw[start:end]
    if between.startswith("  "):
        return start + 1
    if gap in (0, len(target)):
        return end if gap else start
    if target.japanese and target.texts[gap - 1] in "、。":
        return start
    return end if source.japanese or source.side.raw[span.start - 1 : span.start].isspace() else start


def place_spans(
    spans: Sequence[Span], source: Words, target: Words, grid: WordGrid, model: LinearModel, added_brackets: bool
) -> list[tuple[Offsets, float]]:
    """Each span's place in the translation, and its probability. A span must come after those that hold it."""
    chosen = _search(spans, [_options(span, source, target, grid, model) for span in spans])
    ranges, above = [pieces for pieces, _ in chosen], parents(spans)
    texts = ["", *target.texts, ""]
    for n in reversed(range(len(spans))):
        own = ranges[n]
        wider = range(own.start - 1, own.stop + 1)
        if own and enclose(texts[own.start], texts[own.stop + 1]) and _takes_brackets(spans[n], source, added_brackets):
            start, end = target.starts[wider[0]], target.ends[wider[-1]]
            taken = any(
                other.start < wider.stop and wider.start < other.stop and not spans[m].overlaps(spans[n])
                for m, other in enumerate(ranges)
            )
            if not taken and not any(start < edge <= end for s in target.side.spans for edge in (s.start + 1, s.end)):
                own = ranges[n] = wider
        if (parent := above[n]) is not None:
            ranges[parent] = range(min(own.start, ranges[parent].start), max(own.stop, ranges[parent].stop))
    places: list[Offsets] = []
    for span, pieces, parent in zip(spans, ranges, above, strict=True):
        if pieces:
            places.append((int(target.starts[pieces[0]]), int(target.ends[pieces[-1]])))
        else:
            low, high = (0, len(target.side.raw)) if parent is None else places[parent]
            point = min(max(_point(pieces.start, span, source, target), low), high)
            places.append((point, point))
    return [(place, float(np.exp(score))) for place, (_, score) in zip(places, chosen, strict=True)]
