"""Self-attention and dropout over packed sequences, in one form for CPUs and one for GPUs."""

import math
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from taiyaku.encoders.hardware import cpu_has, without_autocast
from taiyaku.encoders.packed import Packed, Padding

Attention = Callable[..., Tensor]
"""Queries, keys and values, each `[T, H]`, to `[T, H]`."""

# The memory-efficient kernel takes a mask without copying it only if its rows are aligned to this.
_ALIGNMENT = 16
# With heads as narrow as MiniLM's, the fused kernel of a CPU without AVX-512 takes twice as long
# as two plain multiplications.
_NARROW_HEAD = 32

kernels_without_plans = partial(
    sdpa_kernel, [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
)
"""Every backend but cuDNN's, which compiles a plan for each new shape. Real text has many."""


def dropout(values: Tensor, rate: float, gpu_path: bool = False) -> Tensor:
    """The CPU path draws one number for four elements. One for each would be a fifth of a step."""
    if rate == 0:
        return values
    if gpu_path or not values.is_cpu:
        return F.dropout(values, rate)
    bits = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view_as(values)
    is_kept = draws >= round(rate * 2**16) - 2**15
    return values * is_kept / (1 - rate)


def attention_by_length(batch: Packed, head_size: int, rate: float) -> Attention:
    """The CPU path: one call for each run of sequences of one length, without padding or a mask."""
    is_unfused = rate or (head_size <= _NARROW_HEAD and not cpu_has("avx512_vnni"))

    def attend_in_run(*run: Tensor) -> Tensor:
        q, k, v = (states.transpose(1, 2) for states in run)
        if is_unfused and q.is_cpu:
            with without_autocast(q.device):
                weights = (q.float() * head_size**-0.5 @ k.float().mT).softmax(-1)
                output = (dropout(weights, rate) @ v.float()).to(v.dtype)
        else:
            output = F.scaled_dot_product_attention(q, k, v, dropout_p=rate)
        return output.transpose(1, 2).flatten(0, 1)

    def attend(*projections: Tensor) -> Tensor:
        runs = (batch.by_run(states.unflatten(1, (-1, head_size))) for states in projections)
        return torch.cat(list(map(attend_in_run, *runs))).flatten(1)

    return attend


def padded_attention(batch: Packed, head_size: int, rate: float) -> Attention:
    """The GPU path: one call for the whole batch. The linear layers around it are not padded."""
    tokens, slots, real = Padding.of(batch, _ALIGNMENT)
    bias = cache(lambda dtype: real[:, None, None].to(dtype).log())

    def attend(*projections: Tensor) -> Tensor:
        q, k, v = (
            states.index_select(0, tokens).view(*real.shape, -1, head_size).transpose(1, 2)
            for states in projections
        )
        with kernels_without_plans():
            output = F.scaled_dot_product_attention(q, k, v, bias(q.dtype), rate)
        return output.transpose(1, 2).reshape(len(tokens), -1).index_select(0, slots)

    return attend
