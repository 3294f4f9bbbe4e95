"""How many words tie two sentences, by the shipped word associations and by their spelling."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise

import numpy as np
import torch

from taiyaku.alignment.associations import shipped_associations

_DOUBT = 0.05
_CELLS_AT_ONCE = 2**20


def _strengths(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    views = shipped_associations()(torch.from_numpy(source)[None], torch.from_numpy(target)[None])[
        0
    ].numpy()
    return np.maximum(views[0] * views[1], views[2])


def sentence_votes(spellings: Sequence[np.ndarray], bounds: Sequence[np.ndarray]) -> np.ndarray:
    """`[M, N]` how many more words tie two sentences than chance would, for the sentences between
    each side's `bounds`.

    Each word shares up to one vote among the other side's sentences, by its strongest association
    in each.
    """
    (source, rows), (target, columns) = (
        np.unique(own[places[0] : places[-1]], return_inverse=True)
        for own, places in zip(spellings, bounds, strict=True)
    )
    bounds = [places - places[0] for places in bounds]
    parts = np.array_split(
        source, min(1 + len(source) * len(target) // _CELLS_AT_ONCE, len(source))
    )
    strengths = np.concatenate([_strengths(part, target) for part in parts])
    votes = []
    for side, (cells, own, other) in enumerate(
        ((strengths, rows, columns), (strengths.T, columns, rows))
    ):
        best = np.stack(
            [cells[:, other[start:end]].max(1) for start, end in pairwise(bounds[1 - side])], 1
        )
        votes.append(
            np.add.reduceat((best / (best.sum(1, keepdims=True) + _DOUBT))[own], bounds[side][:-1])
        )
    both = votes[0] + votes[1].T
    return both - np.outer(both.sum(1), both.sum(0)) / max(both.sum(), 1e-9)


class Runs:
    """For the steps of a tile, the cuts where they `end` and `begin` on each side, which broadcast
    to `[I, J, T]`.

    `reach` has the cuts of each side that any of the steps touches.
    """

    def __init__(self, tile: tuple[range, range], shapes: np.ndarray) -> None:
        self.end = [np.array(tile[0])[:, None, None], np.array(tile[1])[None, :, None]]
        self.begin = [
            np.maximum(own - sizes, 0) for own, sizes in zip(self.end, shapes.T, strict=True)
        ]
        self.reach = tuple(
            slice(int(first.min()), own.stop) for first, own in zip(self.begin, tile, strict=True)
        )

    def narrowed(self, side: int, begin: np.ndarray, end: np.ndarray) -> "Runs":
        """The same steps with fewer sentences on one side."""
        own = copy(self)
        own.begin = list(self.begin)
        own.end = list(self.end)
        own.begin[side] = begin
        own.end[side] = end
        return own

    def spans(self, side: int, sums: np.ndarray) -> np.ndarray:
        """Each step's part of the running `sums` over a side's sentences."""
        return sums[self.end[side]] - sums[self.begin[side]]

    def within(self, values: np.ndarray) -> np.ndarray:
        """Each step's sum of `values`, which has a cell for each two sentences within `reach`."""
        sums = np.pad(values.cumsum(0).cumsum(1), (1, 0))
        (i, k), (j, m) = (
            [own[side] - self.reach[side].start for own in (self.begin, self.end)]
            for side in (0, 1)
        )
        return sums[k, m] - sums[k, j] - sums[i, m] + sums[i, j]
