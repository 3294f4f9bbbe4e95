"""From the vectors of a block's tokens to each side's padded subwords and words."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.encoders.batch import to_device


@dataclass(frozen=True)
class PaddedSide:
    """One side of B pairs, padded to L subwords or words.

    Attributes:
        vectors: `[B, L, D]`.
        words: `[B, L]` the number in its sentence of the word that each belongs to.
        real: `[B, L]` what is not padding.
        spellings: `[B, L]` each word's `spelling`.
    """

    vectors: Tensor
    words: Tensor
    real: Tensor
    spellings: Tensor

    @classmethod
    def of_subwords(
        cls,
        vectors: Tensor,
        words: Tensor,
        spellings: Tensor,
        starts: np.ndarray,
        lengths: np.ndarray,
        width: int | None = None,
    ) -> "PaddedSide":
        """The `[B]` sentences at `starts` of the tokens' `vectors` `[T, D]`, `words` and
        `spellings` `[T]`, in float32.

        L is `width`, or else the longest sentence's length.
        """
        steps = torch.arange(width or int(lengths.max()), device=vectors.device)
        first, count = to_device(np.stack([starts, lengths]), vectors.device)[:, :, None]
        real = steps < count
        tokens = (first + steps) * real
        return cls(
            F.embedding(tokens, vectors).float(), words[tokens] * real, real, spellings[tokens]
        )

    def by_word(self, width: int | None = None) -> "PaddedSide":
        """Each word as the mean of its subwords. A word without subwords has no place.

        L is `width`, or else the most words, for which the host would have to wait for a GPU.
        """
        begins = (self.words.diff(dim=1, prepend=self.words[:, :1] - 1) != 0) & self.real
        rank = begins.cumsum(1) - 1
        ranks = torch.arange(width or int(rank.max()) + 1, device=rank.device)
        members = (rank[:, None] == ranks[:, None]) & self.real[:, None]
        sizes = members.sum(2, keepdim=True)
        words, spellings = (
            (members * values[:, None]).amax(2) for values in (self.words, self.spellings)
        )
        vectors = ((members / sizes.clamp(min=1)) @ self.vectors).float()
        return PaddedSide(vectors, words, sizes[:, :, 0] > 0, spellings)

    def apart(self) -> list["PaddedSide"]:
        """Each of the B sentences alone, without padding."""
        rows = zip(
            *(values.split(1) for values in (self.vectors, self.words, self.real, self.spellings)),
            strict=True,
        )
        lengths = self.real.sum(1).tolist()
        return [
            PaddedSide(*(values[:, :n].clone() for values in row))
            for row, n in zip(rows, lengths, strict=True)
        ]


Sides = tuple[PaddedSide, PaddedSide]


def real_cells(source: PaddedSide, target: PaddedSide) -> Tensor:
    """`[B, S, T]`."""
    return source.real[:, :, None] & target.real[:, None, :]
