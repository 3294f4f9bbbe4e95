"""The monotonic path through two texts, searched in a band so that time and memory grow linearly.

A cut (i, j) lies after i sentences of one text and j of the other. A path goes from cut to cut by
steps, each of which has one of T `shapes`: so many sentences of each text.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

Tile = tuple[range, range]
"""The cuts whose i and j are in these ranges.

Its scores `[I, J, T]` are those of the steps that end at each.
"""


def band_round(guide: np.ndarray, margin: int, height: int) -> list[Tile]:
    """Tiles with all the cuts within `margin` of a rough path `[K, 2]`, which runs from the first
    cut to the last.
    """
    (rows, columns) = guide[-1] + 1
    tiles = []
    for top in range(0, rows, height):
        first = max(int(np.searchsorted(guide[:, 0], top - margin)) - 1, 0)
        last = min(int(np.searchsorted(guide[:, 0], top + height + margin)), len(guide) - 1)
        reach = range(max(guide[first, 1] - margin, 0), min(guide[last, 1] + margin + 1, columns))
        tiles.append((range(top, min(top + height, rows)), reach))
    return tiles


class _Rows(NamedTuple):
    """The cuts of row i are numbered from `starts[i]` to `starts[i + 1]`, and the first has j =
    `lows[i]`.
    """

    starts: np.ndarray
    lows: np.ndarray


@njit(cache=True, nogil=True, inline="always")
def _number(rows: _Rows, i: int, j: int) -> int:
    """-1 for a cut outside the band."""
    inside = i >= 0 and 0 <= j - rows.lows[i] < rows.starts[i + 1] - rows.starts[i]
    return rows.starts[i] + j - rows.lows[i] if inside else -1


@njit(cache=True, nogil=True)
def _forward(
    rows: _Rows,
    shapes: np.ndarray,
    top: int,
    scores: np.ndarray,
    totals: np.ndarray,
    steps: np.ndarray | None,
) -> None:
    """Each cut's total is that of the best path to it if `steps` are kept, and else the log-sum
    over all paths.
    """
    for i in range(top, top + len(scores)):
        for column in range(scores.shape[1]):
            here = rows.starts[i] + column
            for step in range(len(shapes)):
                before = _number(rows, i - shapes[step, 0], rows.lows[i] + column - shapes[step, 1])
                value = totals[before] + scores[i - top, column, step] if before >= 0 else -np.inf
                if steps is not None:
                    if value > totals[here]:
                        totals[here] = value
                        steps[here] = step
                elif value > totals[here] - 20:
                    totals[here] = np.logaddexp(totals[here], value)


@njit(cache=True, nogil=True)
def _backward(
    rows: _Rows,
    shapes: np.ndarray,
    top: int,
    scores: np.ndarray,
    totals: np.ndarray,
    through: np.ndarray,
) -> np.ndarray:
    """The probability of each step.

    It is added to that of passing `through` the cut where the step begins.
    """
    found = np.zeros(scores.shape, np.float32)
    for i in range(top + len(scores) - 1, top - 1, -1):
        for column in range(scores.shape[1] - 1, -1, -1):
            here = rows.starts[i] + column
            for step in range(len(shapes) if through[here] > 1e-9 else 0):
                before = _number(rows, i - shapes[step, 0], rows.lows[i] + column - shapes[step, 1])
                if before >= 0:
                    share = through[here] * np.exp(
                        totals[before] + scores[i - top, column, step] - totals[here]
                    )
                    found[i - top, column, step] = share
                    through[before] += share
    return found


class Search:
    def __init__(self, tiles: Sequence[Tile], shapes: Sequence[tuple[int, int]]) -> None:
        self.tiles = tiles
        self.shapes = np.array(shapes)
        widths, lows = np.array(
            [(len(columns), columns.start) for rows, columns in tiles for _ in rows]
        ).T
        self._rows = _Rows(np.cumsum([0, *widths]), np.ascontiguousarray(lows))

    def _totals(self, scores: Iterable[np.ndarray], steps: np.ndarray | None) -> np.ndarray:
        totals = np.full(self._rows.starts[-1], -np.inf)
        totals[0] = 0
        for (rows, _), own in zip(self.tiles, scores, strict=True):
            _forward(
                self._rows,
                self.shapes,
                rows.start,
                np.ascontiguousarray(own, np.float32),
                totals,
                steps,
            )
        return totals

    def best_path(self, scores: Iterable[np.ndarray]) -> np.ndarray | None:
        """The cuts `[K, 2]`, given each tile's scores. None if every path has a step of -inf."""
        steps = np.zeros(self._rows.starts[-1], np.int8)
        if self._totals(scores, steps)[-1] == -np.inf:
            return None
        cuts = [np.array([self.tiles[-1][0][-1], self.tiles[-1][1][-1]])]
        while cuts[-1].any():
            i, j = cuts[-1]
            cuts.append(
                cuts[-1] - self.shapes[steps[self._rows.starts[i] + j - self._rows.lows[i]]]
            )
        return np.array(cuts[::-1])

    def probabilities(self, scores: Sequence[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """The log of the summed exp(score) of all paths, and for each step the share of it that
        takes that step.
        """
        totals = self._totals(scores, None)
        through = np.zeros(self._rows.starts[-1])
        through[-1] = totals[-1] > -np.inf
        found = [
            _backward(
                self._rows,
                self.shapes,
                rows.start,
                np.ascontiguousarray(own, np.float32),
                totals,
                through,
            )
            for (rows, _), own in zip(self.tiles[::-1], scores[::-1], strict=True)
        ]
        return totals[-1], found[::-1]
