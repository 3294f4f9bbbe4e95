"""From the vectors of a block's tokens to padded rows of subwords and of words."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class Rows:
    """One side of B pairs, padded to L subwords or words.

    Attributes:
        vectors: `[B, L, D]`.
        words: `[B, L]` the number in its sentence of the word that each belongs to.
        real: `[B, L]` what is not padding.
    """

    vectors: Tensor
    words: Tensor
    real: Tensor

    @classmethod
    def of_subwords(cls, vectors: Tensor, words: Tensor, starts: Tensor, lengths: Tensor) -> "Rows":
        """The `[B]` sentences at `starts` of the tokens' `vectors` `[T, D]` and `words` `[T]`, in float32."""
        steps = torch.arange(int(lengths.max()), device=vectors.device)
        real = steps < lengths.to(vectors.device)[:, None]
        tokens = (starts.to(vectors.device)[:, None] + steps) * real
        return cls(F.embedding(tokens, vectors).float(), words[tokens] * real, real)

    def by_word(self) -> "Rows":
        """Each word as the mean of its subwords. A word without subwords has no row."""
        begins = (self.words.diff(dim=1, prepend=self.words[:, :1] - 1) != 0) & self.real
        rank = begins.cumsum(1) - 1
        ranks = torch.arange(int(rank.max()) + 1, device=rank.device)
        members = (rank[:, None] == ranks[:, None]) & self.real[:, None]
        sizes = members.sum(2, keepdim=True)
        words = (members * self.words[:, None]).amax(2)
        return Rows(((members / sizes.clamp(min=1)) @ self.vectors).float(), words, sizes[:, :, 0] > 0)


def real_cells(source: Rows, target: Rows) -> Tensor:
    """`[B, S, T]`."""
    return source.real[:, :, None] & target.real[:, None, :]
