"""Choosing the places of a sentence's spans together, so that they nest and part as they do in the
source.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.brackets import enclose, without_brackets
from taiyaku.bitext.tags.features import Candidates, candidates
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.inline import PLACEHOLDER
from taiyaku.corpora.segments.marked import Span, parents
from taiyaku.language.offsets import Offsets
from taiyaku.shipped.linear import LinearModel

_BEAM = 16
# Two values seldom stand side by side.
_SHARED_GAP = -4.0
_MOST_OPTIONS = 400
# The log probability of leaving a span empty, which is always possible and so loses no tag.
_EMPTY = -30.0
_NO_FIT = -1e6


@dataclass(frozen=True)
class _Options:
    """The ranges of pieces that a span may take, with their log probabilities, the best first."""

    first: np.ndarray
    after: np.ndarray
    scores: np.ndarray


def _pinned(span: Span, source: Words, target: Words, found: Candidates) -> np.ndarray | float:
    """A tag round nothing but a placeholder goes round the same placeholder."""
    text = source.side.plain[span.start : span.end].strip()
    if not PLACEHOLDER.fullmatch(text):
        return 0
    starts = np.append(target.starts, 0)[found.first]
    ends = target.ends[found.after - 1]
    places = [place.start() for place in re.finditer(re.escape(text), target.side.plain)]
    return -_EMPTY * (np.isin(starts, places) & (ends - starts == len(text)))


def _options(
    span: Span, source: Words, target: Words, grid: WordGrid, model: LinearModel
) -> _Options:
    found = candidates(span, source, target, grid)
    first = found.first
    after = found.after
    scores = log_softmax(found.logits(model, target) + _pinned(span, source, target, found))
    best = np.argsort(-scores, kind="stable")[: max(_MOST_OPTIONS, len(target) + 1)]
    first = first[best]
    after = after[best]
    scores = scores[best]
    if (first < after).any():
        gaps = np.arange(len(target) + 1)
        first = np.r_[first, gaps]
        after = np.r_[after, gaps]
        scores = np.r_[scores, np.full(len(gaps), _EMPTY)]
    allowed = np.ones(len(first), bool)
    for present in target.side.spans:
        # A range must hold both of the tags that the translation already has, or neither.
        opens, closes = np.searchsorted(target.starts, (present.start, present.end))
        allowed &= ((first < opens) & (opens < after)) == ((first < closes) & (closes < after))
    order = np.flatnonzero(allowed)[np.argsort(-scores[allowed], kind="stable")]
    return _Options(first[order], after[order], scores[order])


def _must_follow(span: Span, earlier: Sequence[Span]) -> tuple[int, int] | None:
    """Which earlier span it must follow, and by how many pieces: its opening code, or one with a
    fixed order.
    """
    code = span.code
    if code and code.role == "closing":
        openings = (
            n
            for n, own in enumerate(earlier)
            if own.unpaired and own.code and own.code.key == code.key
        )
        return next(((n, 1) for n in reversed(list(openings))), None)
    return (
        (len(earlier) - 1, 0)
        if code and code.keeps_order and earlier and not earlier[-1].holds(span)
        else None
    )


def _search(spans: Sequence[Span], options: Sequence[_Options]) -> list[tuple[range, float]]:
    """A beam search for the highest sum of log probabilities.

    Spans that cross in the source do not bind each other.
    """
    totals = np.zeros(1)
    chosen = np.zeros((1, 0), np.int64)
    firsts = chosen
    afters = chosen
    size = 2 + max(own.after.max() for own in options)
    for n, (span, own) in enumerate(zip(spans, options, strict=True)):
        holds = np.array([earlier.holds(span) for earlier in spans[:n]], bool)
        apart = np.array([not earlier.overlaps(span) for earlier in spans[:n]], bool) & ~holds
        low = firsts[:, holds].max(1, initial=0)
        high = afters[:, holds].min(1, initial=size)
        if bound := _must_follow(span, spans[:n]):
            low = np.maximum(low, np.minimum(afters[:, bound[0]] + bound[1], size - 2))
        # For each place, the furthest end of the ranges that begin before it.
        reach = np.zeros((len(totals), size), np.int64)
        np.maximum.at(
            reach, (np.arange(len(totals))[:, None], firsts[:, apart] + 1), afters[:, apart]
        )
        is_free = np.maximum.accumulate(reach, 1)[:, own.after] <= own.first
        fits = is_free & (low[:, None] <= own.first) & (own.after <= high[:, None])
        values = firsts[
            :, np.array([span.is_value and earlier.is_value for earlier in spans[:n]], bool)
        ]
        is_shared = (values[:, :, None] == own.first).any(1)
        sums = (
            totals[:, None] + own.scores + np.where(fits, _SHARED_GAP * is_shared, _NO_FIT)
        ).ravel()
        best = np.argsort(-sums, kind="stable")[:_BEAM]
        (state, option) = np.divmod(best, len(own.scores))
        totals = sums[best]
        chosen, firsts, afters = (
            np.column_stack([old[state], new])
            for old, new in (
                (chosen, option),
                (firsts, own.first[option]),
                (afters, own.after[option]),
            )
        )
    return [
        (range(own.first[n], own.after[n]), float(own.scores[n]))
        for own, n in zip(options, chosen[0], strict=True)
    ]


def _takes_brackets(span: Span, source: Words, added: bool) -> bool:
    """Brackets go where the source has its own.

    Those that the translator `added` may go either way.
    """
    pieces = source.within(span.start, span.end)
    if without_brackets(source.texts, pieces) != pieces:
        return True
    texts = ["", *source.texts, ""]
    return added and not enclose(texts[pieces.start], texts[pieces.stop + 1])


def _point(gap: int, span: Span, source: Words, target: Words) -> int:
    """Where a lone tag stands among the spaces between two pieces."""
    start, end = target.gap(gap)
    between = target.side.raw[start:end]
    raw = source.side.raw
    if between.startswith("  ") and (0 < gap < len(target) or raw[: span.start].isspace() or gap):
        return start + 1
    if gap in (0, len(target)):
        return end if gap else start
    if target.japanese and target.texts[gap - 1] in "、。":
        return start
    if span.is_value:
        # Its space is on the side of the words, and not inside a bracket or before a comma.
        return (
            start
            if target.texts[gap - 1][-1] in "([（「\"'"
            or (target.texts[gap][0].isalnum() and target.texts[gap - 1] != ":")
            else end
        )
    return (
        end if source.japanese or source.side.raw[span.start - 1 : span.start].isspace() else start
    )


def _with_adverbial_ending(
    own: range, span: Span, source: Words, target: Words, others: list[range]
) -> range:
    """The に of 絶対に is a part of its adverb, though the tagger has it as a particle."""
    words = source.side.plain[span.start : span.end].lower().split()
    is_adverb = len(words) == 1 and (
        words[0].endswith("ly") or words[0] in ("never", "always", "not", "already")
    )
    is_free = not any(other.start == own.stop for other in others)
    if (
        own
        and is_adverb
        and is_free
        and not target.side.spans
        and target.texts[own.stop : own.stop + 1] == ["に"]
    ):
        return range(own.start, own.stop + 1)
    return own


def _with_spaces(pieces: range, span: Span, source: Words, target: Words, room: Offsets) -> Offsets:
    """A pair with a space just inside it in the source takes one that is to spare, at an end or
    beside another.
    """
    start = int(target.starts[pieces[0]])
    end = int(target.ends[pieces[-1]])
    raw = target.side.raw
    inner = (
        source.side.raw[span.start + len(span.opening) : span.end - len(span.closing)]
        if span.closing
        else ""
    )
    start -= inner[:1] == " " and f" {raw[:start]}".endswith("  ") and start > room[0]
    return start, end + (inner[-1:] == " " and f"{raw[end:]} ".startswith("  ") and end < room[1])


def place_spans(
    spans: Sequence[Span],
    source: Words,
    target: Words,
    grid: WordGrid,
    model: LinearModel,
    added_brackets: bool,
) -> list[tuple[Offsets, float]]:
    """Each span's place in the translation, and its probability.

    A span must come after those that hold it.
    """
    chosen = _search(spans, [_options(span, source, target, grid, model) for span in spans])
    ranges = [pieces for pieces, _ in chosen]
    above = parents(spans)
    texts = ["", *target.texts, ""]
    for n in reversed(range(len(spans))):
        own = ranges[n] = _with_adverbial_ending(ranges[n], spans[n], source, target, ranges)
        wider = range(own.start - 1, own.stop + 1)
        if (
            own
            and enclose(texts[own.start], texts[own.stop + 1])
            and _takes_brackets(spans[n], source, added_brackets)
        ):
            start = target.starts[wider[0]]
            end = target.ends[wider[-1]]
            taken = any(
                other.start < wider.stop
                and wider.start < other.stop
                and not spans[m].overlaps(spans[n])
                for m, other in enumerate(ranges)
            )
            if not taken and not any(
                start < edge <= end for s in target.side.spans for edge in (s.start + 1, s.end)
            ):
                own = ranges[n] = wider
        if (parent := above[n]) is not None:
            ranges[parent] = range(
                min(own.start, ranges[parent].start), max(own.stop, ranges[parent].stop)
            )
    places: list[Offsets] = []
    for span, pieces, parent in zip(spans, ranges, above, strict=True):
        if pieces:
            places.append(
                _with_spaces(
                    pieces,
                    span,
                    source,
                    target,
                    (0, len(target.side.raw)) if parent is None else places[parent],
                )
            )
        else:
            low, high = (0, len(target.side.raw)) if parent is None else places[parent]
            point = min(max(_point(pieces.start, span, source, target), low), high)
            places.append((point, point))
    return [(place, float(np.exp(score))) for place, (_, score) in zip(places, chosen, strict=True)]
