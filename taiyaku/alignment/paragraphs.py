"""Cutting a pair of paragraphs into pieces that translate each other, before any encoder reads it."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from taiyaku.alignment.associations import shipped_associations, spelling

Piece = tuple[slice, slice]
"""Whole sentences of each side, as ranges of its words."""

_CLOSERS = "」』）)］\\]】”’»"
# A short word with a full stop may be an abbreviation.
_STOP = re.compile(rf"(\W*|[^\W\d]{{4,}})[.!?。．！？｡][{_CLOSERS}\"]*")
_CLOSER = re.compile(rf"[{_CLOSERS}]+")
_MOST_SENTENCES = 8
# These were chosen on KFTT's `dev` links.
_BONUS, _LENGTH_WEIGHT, _DOUBT = (0.5, 4.0), 0.1, 0.05


def sentence_bounds(words: Sequence[str]) -> list[int]:
    """0, each word at which a sentence may begin, and the number of words."""
    bounds, quoted = [0], False
    for n, word in enumerate(words):
        quoted ^= word == '"'
        if _STOP.fullmatch(word):
            in_number = 0 < n < len(words) - 1 and word in ".．" and (words[n - 1] + words[n + 1]).isdigit()
            if not in_number:
                bounds[len(bounds) - (0 < n == bounds[-1]) :] = [n + 1]
        elif 0 < n == bounds[-1] and (_CLOSER.fullmatch(word) or (word == '"' and not quoted)):
            bounds[-1] = n + 1
    return bounds if bounds[-1] == len(words) else [*bounds, len(words)]


def _votes(sides: Sequence[Sequence[str]], bounds: Sequence[list[int]]) -> np.ndarray:
    """`[M, N]` how many more words tie two sentences than chance would.

    Each word shares up to one vote among the other side's sentences, by its strongest association in each.
    """
    (source, rows), (target, columns) = (np.unique(list(map(spelling, side)), return_inverse=True) for side in sides)
    views = shipped_associations()(torch.from_numpy(source)[None], torch.from_numpy(target)[None])[0].numpy()
    strengths, votes = np.maximum(views[0] * views[1], views[2]), []
    for side, (cells, own, other) in enumerate(((strengths, rows, columns), (strengths.T, columns, rows))):
        best = np.stack([cells[:, other[start:end]].max(1) for start, end in pairwise(bounds[1 - side])], 1)
        votes.append(np.add.reduceat((best / (best.sum(1, keepdims=True) + _DOUBT))[own], bounds[side][:-1]))
    both = votes[0] + votes[1].T
    return both - np.outer(both.sum(1), both.sum(0)) / max(both.sum(), 1e-9)


def _best_cuts(votes: np.ndarray, ends: Sequence[np.ndarray], limit: int) -> list[tuple[int, int]] | None:
    """How many sentences of each side come before each cut, given the subwords that do: `ends` `[M + 1]`, `[N + 1]`.

    A piece earns its votes, and pays for sides of unlike length, as in Gale and Church's method. Its first few votes
    count twice, which favours many pieces but not one of two unrelated sentences.
    """
    totals, ratio = np.pad(votes.cumsum(0).cumsum(1), (1, 0)), (ends[1][-1] / ends[0][-1]) ** 0.5
    best, before = np.full(totals.shape, -np.inf), np.zeros((*totals.shape, 2), np.int64)
    best[0, 0] = 0
    stops, steps = np.arange(1, totals.shape[1]), np.arange(1, _MOST_SENTENCES + 1)[:, None]
    j = np.maximum(stops - steps, 0)
    for stop in range(1, len(totals)):
        i = np.maximum(stop - steps[:stop, None], 0)
        sizes = ends[0][stop] - ends[0][i], ends[1][stops] - ends[1][j]
        source, target = sizes[0] * ratio, sizes[1] / ratio
        own = totals[stop, stops] - totals[stop, j] - totals[i, stops] + totals[i, j]
        unlike = (source - target) ** 2 / (source + target + 1)
        scores = best[i, j] + own + own.clip(*_BONUS) - _LENGTH_WEIGHT * unlike
        scores = np.where(np.maximum(*sizes) <= limit, scores, -np.inf).reshape(-1, len(stops))
        back = np.divmod(scores.argmax(0), _MOST_SENTENCES)
        best[stop, 1:], before[stop, 1:] = scores.max(0), np.stack([stop - 1 - back[0], j[back[1], stops - 1]], 1)
    if best[-1, -1] == -np.inf:
        return None
    cuts = [votes.shape]
    while cuts[-1] != (0, 0):
        cuts.append(tuple(before[cuts[-1]].tolist()))
    return cuts[::-1]


def pieces_of(sides: Sequence[Sequence[str]], sizes: Sequence[Sequence[int]], limit: int) -> list[Piece]:
    """The pieces in order, given each word's number of subwords. A side of a piece has up to eight sentences.

    A sentence without a translation joins a neighbour. A pair stays whole if no cuts keep every side of a piece
    within `limit` subwords.
    """
    bounds = [sentence_bounds(side) for side in sides]
    ends = [np.cumsum([0, *own])[places] for own, places in zip(sizes, bounds, strict=True)]
    cuts = _best_cuts(_votes(sides, bounds), ends, limit) if min(map(len, bounds)) > 2 else None
    return [
        (slice(bounds[0][i], bounds[0][next_i]), slice(bounds[1][j], bounds[1][next_j]))
        for (i, j), (next_i, next_j) in pairwise(cuts or [(0, 0), (-1, -1)])
    ]
