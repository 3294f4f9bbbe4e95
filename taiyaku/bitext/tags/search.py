"""Choosing the ranges of a sentence's spans together, so that they nest and part as before."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.features import candidates
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.inline import PLACEHOLDER
from taiyaku.corpora.segments.marked import Span
from taiyaku.shipped.linear import LinearModel

_BEAM = 16
_MOST_OPTIONS = 400
# Two values seldom stand side by side.
_SHARED_GAP = -4.0
# The log probability of leaving a span empty, which is always possible and so loses no tag.
_EMPTY = -30.0
_NO_FIT = -1e6


def _options(
    span: Span, source: Words, target: Words, grid: WordGrid
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest ranges `[2, N]` that a span may take, and their log probabilities `[N]`."""
    ranges, features = candidates(span, source, target, grid)
    # The model has features for ranges, for lone tags and for values, in each language.
    logits = LinearModel.shipped("bitext/tags").part(features.__contains__).logits(features)
    text = source.side.plain[span.start : span.end].strip()
    if PLACEHOLDER.fullmatch(text):
        # A tag round nothing but a placeholder goes round the same placeholder.
        for match in re.finditer(re.escape(text), target.side.plain):
            same = target.within(*match.span())
            logits[(ranges[0] == same.start) & (ranges[1] == same.stop)] -= _EMPTY
    best = np.argsort(-logits, kind="stable")[: max(_MOST_OPTIONS, len(target) + 1)]
    ranges = np.hstack([ranges[:, best], target.gaps])
    scores = np.append(log_softmax(logits)[best], [_EMPTY] * (len(target) + 1))
    for present in target.side.spans:
        # A range must hold both of the tags that the translation already has, or neither.
        tags = target.starts.searchsorted([[present.start], [present.end]])
        holds_opening, holds_closing = (ranges[0] < tags) & (tags < ranges[1])
        scores[holds_opening != holds_closing] = -np.inf
    return ranges, scores


def _must_follow(span: Span, earlier: Sequence[Span]) -> tuple[int, int] | None:
    """The earlier span that it must follow, and by how many pieces."""
    code = span.code
    if code and code.role == "closing":
        for n, other in reversed(list(enumerate(earlier))):
            if other.unpaired and other.code and other.code.key == code.key:
                return n, 1
    elif code and code.keeps_order and earlier and not earlier[-1].holds(span):
        return -1, 0
    return None


def _penalties(
    span: Span, ranges: np.ndarray, earlier: Sequence[Span], beam: np.ndarray
) -> np.ndarray:
    """`[B, N]` for each of the `ranges`, beside each of B placings `[E, 2, B]` of `earlier` spans.

    Spans that cross in the source do not bind each other.
    """
    first, after = ranges
    clashes = np.zeros((beam.shape[2], len(first)), bool)
    shares_a_gap = clashes.copy()
    for other, (start, end) in zip(earlier, beam[..., None], strict=True):
        if other.holds(span):
            clashes |= (first < start) | (end < after)
        elif not other.overlaps(span):
            clashes |= (start < after) & (first < end)
        if span.is_value and other.is_value:
            shares_a_gap |= first == start
    if bound := _must_follow(span, earlier):
        leader, distance = bound
        clashes |= first < np.minimum(beam[leader, 1, :, None] + distance, after.max())
    return np.where(clashes, _NO_FIT, _SHARED_GAP * shares_a_gap)


def best_ranges(
    spans: Sequence[Span], source: Words, target: Words, grid: WordGrid
) -> tuple[list[range], list[float]]:
    """Each span's pieces and their probability, by a beam search for the highest product.

    A span must come after those that hold it.
    """
    totals = np.zeros((1, 1))
    beam = np.zeros((0, 2, 1), int)
    chosen_scores = np.zeros((0, 1))
    for n, span in enumerate(spans):
        ranges, scores = _options(span, source, target, grid)
        sums = (totals + scores + _penalties(span, ranges, spans[:n], beam)).ravel()
        best = np.argsort(-sums, kind="stable")[:_BEAM]
        state, option = np.divmod(best, len(scores))
        totals = sums[best, None]
        beam = np.vstack([beam[..., state], [ranges[:, option]]])
        chosen_scores = np.vstack([chosen_scores[:, state], scores[option]])
    return [range(*ends) for ends in beam[..., 0]], np.exp(chosen_scores[:, 0]).tolist()
