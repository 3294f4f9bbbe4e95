"""Sequences laid end to end, and the same sequences as padded rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from taiyaku.encoders.batch import Batch, to_device

NO_SUBWORD = -1


def runs_of(lengths: Sequence[int]) -> tuple[tuple[int, int], ...]:
    return tuple((len(list(run)), length) for length, run in groupby(lengths))


@dataclass
class Packed(Batch):
    """T tokens of B sequences. On a CPU, neighbours of equal length attend in one call, so sort
    them.

    Attributes:
        ids: `[T]` subword ids. Where a token is a whole word they are `[T, K]`: its subwords, and
            then `NO_SUBWORD`.
        positions: `[T]` each token's position in its sequence, from 0.
        runs: `(count, length)` for each run of neighbouring sequences of one length.
    """

    ids: Tensor
    positions: Tensor
    runs: tuple[tuple[int, int], ...]

    @classmethod
    def of(
        cls, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray] | None = None
    ) -> "Packed":
        lengths = [len(sequence) for sequence in sequences]
        if positions is None:
            flat = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        else:
            flat = np.concatenate(positions)
        return cls(
            torch.from_numpy(np.concatenate(sequences)).long(),
            torch.from_numpy(flat).long(),
            runs_of(lengths),
        )

    def by_run(self, values: Tensor) -> list[Tensor]:
        """`[T, ...]` as one `[count, length, ...]` view for each run."""
        parts = values.split([count * length for count, length in self.runs])
        return [part.unflatten(0, run) for part, run in zip(parts, self.runs, strict=True)]


@dataclass(frozen=True)
class Padding:
    """Where T packed tokens lie in B rows of L slots.

    Attributes:
        tokens: `[B × L]` the token in each slot. Padding repeats its row's last token.
        slots: `[T]` the slot of each token.
        real: `[B, L]` the slots that are not padding.
    """

    tokens: Tensor
    slots: Tensor
    real: Tensor

    @classmethod
    def of(cls, batch: Packed, multiple: int = 1) -> "Padding":
        """L is the longest sequence's length, rounded up to a `multiple`."""
        counts, lengths = np.array(batch.runs).T
        lengths, width = np.repeat(lengths, counts), math.ceil(lengths.max() / multiple) * multiple
        real = np.arange(width) < lengths[:, None]
        return cls(
            *(
                to_device(array, batch.ids.device)
                for array in (real.cumsum() - 1, np.flatnonzero(real), real)
            )
        )

    def pad(self, values: Tensor) -> Tensor:
        """`[T, ...]` to `[B, L, ...]`."""
        return values.index_select(0, self.tokens).unflatten(0, self.real.shape)

    def unpad(self, values: Tensor) -> Tensor:
        """`[B, L, ...]` to `[T, ...]`."""
        return values.flatten(0, 1).index_select(0, self.slots)
