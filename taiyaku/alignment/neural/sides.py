"""From the vectors of a block's tokens to each side's padded subwords and words."""

from typing import NamedTuple

import torch
from torch import Tensor


class PaddedSide(NamedTuple):
    """One side of B pairs, padded to L subwords or words.

    Attributes:
        vectors: `[B, L, D]` in float32.
        words: `[B, L]` the number in its sentence of the word that each belongs to.
        real: `[B, L]` what is not padding.
        spellings: `[B, L]` each word's `spelling`.
    """

    vectors: Tensor
    words: Tensor
    real: Tensor
    spellings: Tensor

    def by_word(self, width: int | None = None) -> "PaddedSide":
        """Each word as the mean of its subwords. A word without subwords has no place.

        L is `width`, or else the most words, for which the host would have to wait for a GPU.
        """
        vectors, words, real, spellings = self
        begins = (words.diff(dim=1, prepend=words[:, :1] - 1) != 0) & real
        rank = begins.cumsum(1) - 1
        ranks = torch.arange(width or int(rank.max()) + 1, device=rank.device)
        members = (rank[:, None] == ranks[:, None]) & real[:, None]
        sizes = members.sum(2, keepdim=True)
        words, spellings = ((members * values[:, None]).amax(2) for values in (words, spellings))
        means = (members / sizes.clamp(min=1)) @ vectors
        return PaddedSide(means.float(), words, sizes[:, :, 0] > 0, spellings)

    def apart(self) -> list["PaddedSide"]:
        """Each of the B sentences alone, without padding."""
        rows = zip(*(values.split(1) for values in self), strict=True)
        return [
            PaddedSide(*(values[:, :length].clone() for values in row))
            for row, length in zip(rows, self.real.sum(1).tolist(), strict=True)
        ]


class Sides(NamedTuple):
    """B pairs, padded to S and T."""

    source: PaddedSide
    target: PaddedSide

    def real(self) -> Tensor:
        """`[B, S, T]` the cells that are not padding."""
        return self.source.real[:, :, None] & self.target.real[:, None]

    def places(self) -> tuple[Tensor, ...]:
        """Each cell's pair and two words, as an index into `[B, source words, target words]`."""
        source, target = (side.words for side in self)
        pairs = torch.arange(len(source), device=source.device)
        return pairs[:, None, None], source[:, :, None], target[:, None]

    def by_word(self, width: int | None = None) -> "Sides":
        return Sides(*(side.by_word(width) for side in self))
