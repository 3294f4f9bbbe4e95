"""The sentences that each step of a search takes, and sums over them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Tile = tuple[range, range]
"""The I by J cuts whose i and j are in these ranges."""
Shapes = Sequence[tuple[int, int]] | np.ndarray
"""For each of T kinds of step, how many sentences it takes of each text."""


class Runs(NamedTuple):
    """One side of the steps that end in a tile.

    Attributes:
        reach: The sentences that any of the steps takes.
        begin: The cut within `reach` where each step begins. It broadcasts to `[I, J, T]`.
        end: The cut where it ends.
    """

    reach: slice
    begin: np.ndarray
    end: np.ndarray

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each step's sum of `values`, which has one for each of the side's sentences."""
        sums = np.append(0, values[self.reach]).cumsum()
        return sums[self.end] - sums[self.begin]

    def last(self, values: np.ndarray) -> np.ndarray:
        """The value of each step's last sentence."""
        return values[self.reach][self.end - 1]


def runs_of(tile: Tile, shapes: Shapes) -> list[Runs]:
    sides = []
    for end, sizes in zip(np.ix_(*tile, [0]), np.transpose(shapes), strict=False):
        begin = np.maximum(end - sizes, 0)
        first = begin.min()
        sides.append(Runs(slice(first, end.max()), begin - first, end - first))
    return sides


def total_within(values: np.ndarray, source: Runs, target: Runs) -> np.ndarray:
    """Each step's sum of `values`, which has a cell for each two sentences within reach."""
    sums = np.pad(values.cumsum(0).cumsum(1), (1, 0))
    _, top, bottom = source
    _, left, right = target
    return sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
