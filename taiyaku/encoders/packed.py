"""Sequences laid end to end, and self-attention over them without padding or masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass
class Packed:
    """T tokens of several sequences. Neighbours of equal length attend in one call, so sort them.

    Batches are not frozen because Lightning moves them to the device field by field.

    Attributes:
        ids: `[T]` subword ids.
        positions: `[T]` each token's position in its sequence, from 0.
        runs: `(count, length)` for each stretch of sequences of one length.
    """

    ids: Tensor
    positions: Tensor
    runs: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray] | None = None) -> "Packed":
        lengths = [len(sequence) for sequence in sequences]
        if positions is None:
            flat = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        else:
            flat = np.concatenate(positions)
        return cls(
            torch.from_numpy(np.concatenate(sequences)).long(),
            torch.from_numpy(flat).long(),
            tuple((len(list(run)), length) for length, run in groupby(lengths)),
        )

    def to(self, device: torch.device) -> "Packed":
        return Packed(self.ids.to(device, non_blocking=True), self.positions.to(device, non_blocking=True), self.runs)

    def by_run(self, values: Tensor) -> list[Tensor]:
        """`[T, ...]` as one `[count, length, ...]` view for each run."""
        parts = values.split([count * length for count, length in self.runs])
        return [part.unflatten(0, run) for part, run in zip(parts, self.runs, strict=True)]


def dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout. torch's CPU kernel draws one number an element, a fifth of a step; this draws one for four."""
    if rate == 0 or values.device.type != "cpu":
        return F.dropout(values, rate)
    bits = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    keep = bits.view(torch.int16)[: values.numel()].view(values.shape) >= round(rate * 2**16) - 2**15
    return values * keep / (1 - rate)


def self_attention(query: Tensor, key: Tensor, value: Tensor, batch: Packed, heads: int, rate: float) -> Tensor:
    """Attention within each sequence, with dropout at `rate`: three `[T, H]` to `[T, H]`."""
    split = (batch.by_run(states.unflatten(1, (heads, -1))) for states in (query, key, value))
    outputs = []
    for run in zip(*split, strict=True):
        q, k, v = (states.transpose(1, 2) for states in run)
        if rate and q.device.type == "cpu":
            with torch.autocast("cpu", enabled=False):
                weights = (q.float() * q.shape[-1] ** -0.5 @ k.float().mT).softmax(-1)
                output = (dropout(weights, rate) @ v.float()).to(v.dtype)
        else:
            output = F.scaled_dot_product_attention(q, k, v, dropout_p=rate)
        outputs.append(output.transpose(1, 2).reshape(-1, query.shape[1]))
    return torch.cat(outputs)
