"""Equation (2) of the zero-anaphora paper, for a list of pairs."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from taiyaku.encoders.hardware import without_autocast

# Pairs at a time: as many as stay in a CPU's cache, and as many as take about a gigabyte.
_ON_A_CPU = 256
_ON_A_GPU = 262_144


def _hidden(
    w: Tensor, u: Tensor, rows_w: Tensor, rows_u: Tensor, size: int
) -> Iterator[tuple[slice, Tensor]]:
    """tanh(W t_j + U t_i) for `size` pairs at a time."""
    for start in range(0, len(rows_w), size):
        part = slice(start, start + size)
        yield part, w.index_select(0, rows_w[part]).add_(u.index_select(0, rows_u[part])).tanh_()


class _PairScores(torch.autograd.Function):
    """The hidden vectors of all pairs are the largest tensor of a step, so they are recomputed, not
    kept.
    """

    @staticmethod
    def forward(
        context: Any, w: Tensor, u: Tensor, v: Tensor, rows_w: Tensor, rows_u: Tensor, size: int
    ) -> Tensor:
        context.save_for_backward(w, u, v, rows_w, rows_u)
        context.size = size
        scores = w.new_empty(len(rows_w))
        for part, hidden in _hidden(w, u, rows_w, rows_u, size):
            torch.mv(hidden, v, out=scores[part])
        return scores

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        w, u, v, rows_w, rows_u = context.saved_tensors
        to_w = torch.zeros_like(w)
        to_u = torch.zeros_like(u)
        to_v = torch.zeros_like(v)
        for part, hidden in _hidden(w, u, rows_w, rows_u, context.size):
            gradient = gradients[0][part]
            to_v.addmv_(hidden.T, gradient)
            # tanh' = 1 - tanh². The factor -v is the same for every pair, and is applied once at
            # the end.
            inner = hidden.square_().sub_(1).mul_(gradient[:, None])
            to_w.index_add_(0, rows_w[part], inner)
            to_u.index_add_(0, rows_u[part], inner)
        return to_w.mul_(-v), to_u.mul_(-v), to_v, None, None, None


def pair_scores(
    w: Tensor, u: Tensor, v: Tensor, rows_w: Tensor, rows_u: Tensor, gpu_path: bool
) -> Tensor:
    """`tanh(w[rows_w] + u[rows_u]) @ v` in float32: `w` and `u` are `[N, H]`, the rows and the
    result `[P]`.
    """
    with without_autocast(w.device):
        return _PairScores.apply(
            w.float(), u.float(), v.float(), rows_w, rows_u, _ON_A_GPU if gpu_path else _ON_A_CPU
        )
