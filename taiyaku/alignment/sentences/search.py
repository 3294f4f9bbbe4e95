"""The monotonic path through two texts, searched in a band so that time and memory grow linearly.

A cut (i, j) lies after i sentences of one text and j of the other. A path goes from cut to cut by
steps, each of which has one of T `shapes`: so many sentences of each text. The band is a list of
tiles, and a tile's scores `[I, J, T]` are those of the steps that end at each of its cuts.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numba import njit

from taiyaku.alignment.sentences.runs import Shapes, Tile

Steps = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The numbers of the cuts where each step begins and ends, and its score, in order of the ends."""


@njit(cache=True, nogil=True)
def _forward(steps: Steps, totals: np.ndarray, previous: np.ndarray | None) -> None:
    """A cut's total is the log-sum over the paths to it, or their best if `previous` is kept."""
    for begin, end, score in zip(*steps):  # noqa: B905
        total = totals[begin] + score
        if previous is not None:
            if total > totals[end]:
                totals[end] = total
                previous[end] = begin
        elif total > totals[end] - 20:
            totals[end] = np.logaddexp(totals[end], total)


@njit(cache=True, nogil=True)
def _backward(steps: Steps, totals: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Each step's probability, which is added to that of passing `through` its first cut."""
    begins, ends, scores = steps
    shares = np.zeros_like(scores)
    for n in range(len(scores) - 1, -1, -1):
        if through[ends[n]] > 1e-9:
            share = through[ends[n]] * np.exp(totals[begins[n]] + scores[n] - totals[ends[n]])
            shares[n] = share
            through[begins[n]] += share
    return shares


class Search:
    """The cuts within `margin` of a rough path `[K, 2]` from the first cut to the last.

    Each tile has `height` rows. The cuts are numbered row by row, from 1: 0 is outside the band.
    """

    def __init__(self, guide: np.ndarray, margin: int, height: int, shapes: Shapes) -> None:
        rows, columns = guide.T
        tops = np.arange(rows[-1] + 1) // height * height
        lows = columns[(rows.searchsorted(tops - margin) - 1).clip(0)] - margin
        highs = columns.take(rows.searchsorted(tops + height + margin), mode="clip") + margin
        self._lows = lows.clip(0)
        self._stops = highs.clip(0, columns[-1]) + 1
        self._last_numbers = np.cumsum(self._stops - self._lows)
        # The number of the cut (i, j) is `_offsets[i] + j`.
        self._offsets = self._last_numbers + 1 - self._stops
        self._shapes = np.array(shapes)
        self.tiles = [
            (range(len(tops))[top : top + height], range(self._lows[top], self._stops[top]))
            for top in tops[::height]
        ]

    def _steps(self, tile: Tile, scores: np.ndarray) -> Steps:
        end_i, end_j, _ = np.ix_(*tile, [0])
        i = end_i - self._shapes[:, 0]
        j = end_j - self._shapes[:, 1]
        row = i.clip(0)
        inside = (i >= 0) & (self._lows[row] <= j) & (j < self._stops[row])
        begins = (self._offsets[row] + j) * inside
        ends = (self._offsets[end_i] + end_j).repeat(len(self._shapes))
        return begins.ravel(), ends, scores.astype(np.float32).ravel()

    def _totals(self, scores: Iterable[np.ndarray], previous: np.ndarray | None) -> np.ndarray:
        totals = np.full(self._last_numbers[-1] + 1, -np.inf)
        totals[1] = 0
        for steps in map(self._steps, self.tiles, scores):
            _forward(steps, totals, previous)
        return totals

    def best_path(self, scores: Iterable[np.ndarray]) -> np.ndarray:
        """The cuts `[K, 2]`, given each tile's scores. If every path has a step of -inf, K is 2."""
        numbers = [self._last_numbers[-1]]
        previous = np.ones(numbers[0] + 1, int)
        self._totals(scores, previous)
        while numbers[-1] > 1:
            numbers.append(previous[numbers[-1]])
        numbers.reverse()
        rows = self._last_numbers.searchsorted(numbers)
        return np.stack([rows, numbers - self._offsets[rows]], 1)

    def probabilities(self, scores: Sequence[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """The log of the summed exp(score) of all paths, and the share that takes each step."""
        totals = self._totals(scores, None)
        through = np.zeros_like(totals)
        through[-1] = 1
        shares = [
            _backward(self._steps(tile, values), totals, through).reshape(values.shape)
            for tile, values in zip(self.tiles[::-1], scores[::-1], strict=True)
        ]
        return totals[-1], shares[::-1]
