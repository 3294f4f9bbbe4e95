"""What an aligner sees between every two words of a pair, before any link is chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from taiyaku.alignment.neural.aligner import Group, NeuralAligner
from taiyaku.alignment.neural.batching import BlockMaker, WordPair
from taiyaku.alignment.neural.settings import AlignerSettings


@dataclass(frozen=True)
class WordGrid:
    """A pair of S and T words.

    A word without subwords has zeros, and so have words in two pieces of a paragraph.

    Attributes:
        links: `[S, T]` the probability of each link.
        cosines: `[S, T]` between the words' vectors at the aligner's last layer.
    """

    links: np.ndarray
    cosines: np.ndarray


Grids = Callable[[Sequence[WordPair]], list[WordGrid | None]]
"""A grid for each pair, or None for one that is too long for the encoder, even in pieces."""


@dataclass(frozen=True)
class GridMaker:
    """Without a decoder, a link's probability is a softmax of the cosines in its row and column."""

    maker: BlockMaker
    aligner: NeuralAligner

    @classmethod
    def load(cls, settings: AlignerSettings) -> "GridMaker":
        return cls(settings.block_maker(), settings.load())

    def __call__(self, pairs: Sequence[WordPair]) -> list[WordGrid | None]:
        if not pairs:
            return []
        block = self.maker(pairs)
        cells = empty_cells(pairs)
        self.aligner.budget.within(lambda: self.aligner.each_group(partial(fill, cells), block))
        return [None if n in block.too_long else WordGrid(*pair) for n, pair in enumerate(cells)]


def empty_cells(pairs: Sequence[WordPair]) -> list[np.ndarray]:
    """For each pair, room for its links and cosines: `[2, S, T]`."""
    return [np.zeros((2, len(source), len(target)), np.float32) for source, target in pairs]


def fill(cells: list[np.ndarray], group: Group) -> None:
    """Write the links and cosines of a few pairs."""
    sides, links = group.decoded()
    grids = torch.stack([links, group.cosines(*sides)], 1).cpu().numpy()
    places = [(side.words.cpu().numpy(), side.real.cpu().numpy()) for side in sides]
    for n, row in enumerate(group.rows):
        i, j = (words[n, is_real[n]] for words, is_real in places)
        pair = cells[group.block.pairs[row]]
        if group.block.swapped[row]:
            pair = pair.swapaxes(1, 2)
        pair[:, i[:, None], j] = grids[n, :, : len(i), : len(j)]
