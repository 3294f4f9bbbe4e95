"""Sequences laid end to end, and the same sequences as padded rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from taiyaku.encoders.batch import Batch, to_device

NO_SUBWORD = -1


def runs_of(lengths: np.ndarray) -> tuple[tuple[int, int], ...]:
    return tuple((len(list(run)), length) for length, run in groupby(lengths.tolist()))


def positions_in(lengths: np.ndarray) -> np.ndarray:
    """0, 1, 2 and so on for each sequence, end to end."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)


@dataclass
class Packed(Batch):
    """T tokens of B sequences. Sort them: on a CPU, neighbours of one length attend together.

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
        lengths = np.array(list(map(len, sequences)))
        ids = torch.from_numpy(np.concatenate(sequences))
        places = positions_in(lengths) if positions is None else np.concatenate(positions)
        return cls(ids.long(), torch.from_numpy(places).long(), runs_of(lengths))

    @property
    def lengths(self) -> np.ndarray:
        """`[B]`."""
        counts, lengths = np.array(self.runs).T
        return lengths.repeat(counts)

    def by_run(self, values: Tensor) -> list[Tensor]:
        """`[T, ...]` as one `[count, length, ...]` view for each run."""
        parts = values.split([count * length for count, length in self.runs])
        return [part.unflatten(0, run) for part, run in zip(parts, self.runs, strict=True)]


class Padding(NamedTuple):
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
        lengths = batch.lengths[:, None]
        real = np.arange(math.ceil(lengths.max() / multiple) * multiple) < lengths
        arrays = real.cumsum() - 1, np.flatnonzero(real), real
        return cls(*(to_device(array, batch.ids.device) for array in arrays))

    def pad(self, values: Tensor) -> Tensor:
        """`[T, ...]` to `[B, L, ...]`."""
        return values.index_select(0, self.tokens).unflatten(0, self.real.shape)
