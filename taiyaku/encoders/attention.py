"""Self-attention and dropout over packed sequences, in one form for CPUs and one for GPUs."""

import math
from contextlib import AbstractContextManager

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from taiyaku.encoders.hardware import without_autocast
from taiyaku.encoders.packed import Packed, Padding

# The memory-efficient kernel takes a mask without copying it only if its rows are aligned to this.
_ALIGNMENT = 16
# With heads as narrow as MiniLM's, a CPU's fused kernel takes twice as long as two plain
# multiplications.
_NARROW_HEAD = 32


def kernels_without_plans() -> AbstractContextManager:
    """Every attention backend but cuDNN's, which compiles a plan for each new shape.

    Real text keeps giving those.
    """
    return sdpa_kernel(
        [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    )


def dropout(values: Tensor, rate: float, gpu_path: bool = False) -> Tensor:
    """torch's CPU kernel draws one number for each element, a fifth of a step.

    The CPU path draws one for four.
    """
    if rate == 0:
        return values
    if gpu_path or not values.is_cpu:
        return F.dropout(values, rate)
    bits = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    keep = (
        bits.view(torch.int16)[: values.numel()].view(values.shape) >= round(rate * 2**16) - 2**15
    )
    return values * keep / (1 - rate)


class AttentionByLength:
    """The CPU path: one call for each run of sequences of one length, with no padding and no mask."""

    def __init__(self, batch: Packed, head_size: int, rate: float) -> None:
        self.batch = batch
        self.head_size = head_size
        self.rate = rate

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Three `[T, H]` to `[T, H]`."""
        split = (
            self.batch.by_run(states.unflatten(1, (-1, self.head_size)))
            for states in (query, key, value)
        )
        outputs = []
        for run in zip(*split, strict=True):
            q, k, v = (states.transpose(1, 2) for states in run)
            if (self.rate or self.head_size <= _NARROW_HEAD) and q.is_cpu:
                with without_autocast(q.device):
                    weights = (q.float() * q.shape[-1] ** -0.5 @ k.float().mT).softmax(-1)
                    output = (dropout(weights, self.rate) @ v.float()).to(v.dtype)
            else:
                output = F.scaled_dot_product_attention(q, k, v, dropout_p=self.rate)
            outputs.append(output.transpose(1, 2).reshape(-1, query.shape[1]))
        return torch.cat(outputs)


class PaddedAttention:
    """The GPU path: one call for the whole batch.

    Only attention is padded; the linear layers around it are not.
    """

    def __init__(self, batch: Packed, head_size: int, rate: float) -> None:
        self.padding = Padding.of(batch, _ALIGNMENT)
        self.head_size = head_size
        self.rate = rate
        self.bias: Tensor | None = None

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Three `[T, H]` to `[T, H]`."""
        tokens = self.padding.tokens
        real = self.padding.real
        if self.bias is None:
            self.bias = real[:, None, None].to(query.dtype).log()
        shape = (*real.shape, -1, self.head_size)
        q, k, v = (
            states.index_select(0, tokens).view(shape).transpose(1, 2)
            for states in (query, key, value)
        )
        with kernels_without_plans():
            output = F.scaled_dot_product_attention(q, k, v, self.bias, self.rate)
        return output.transpose(1, 2).reshape(len(tokens), -1).index_select(0, self.padding.slots)
