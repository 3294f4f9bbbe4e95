"""Equation (2) of the zero-anaphora paper, for a list of pairs."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor


def _hidden(w: Tensor, u: Tensor, rows_w: Tensor, rows_u: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """tanh(W t_j + U t_i) for a few pairs at a time: on a CPU, as many as stay in its cache."""
    size = 256 if w.device.type == "cpu" else 65_536
    for start in range(0, len(rows_w), size):
        part = slice(start, start + size)
        yield part, w.index_select(0, rows_w[part]).add_(u.index_select(0, rows_u[part])).tanh_()


class _PairScores(torch.autograd.Function):
    """The hidden vectors of all pairs are the largest tensor of a step, so they are recomputed, not kept."""

    @staticmethod
    def forward(context: Any, w: Tensor, u: Tensor, v: Tensor, rows_w: Tensor, rows_u: Tensor) -> Tensor:
        context.save_for_backward(w, u, v, rows_w, rows_u)
        scores = w.new_empty(len(rows_w))
        for part, hidden in _hidden(w, u, rows_w, rows_u):
            torch.mv(hidden, v, out=scores[part])
        return scores

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        w, u, v, rows_w, rows_u = context.saved_tensors
        to_w, to_u, to_v = torch.zeros_like(w), torch.zeros_like(u), torch.zeros_like(v)
        for part, hidden in _hidden(w, u, rows_w, rows_u):
            gradient = gradients[0][part]
            to_v.addmv_(hidden.T, gradient)
            # tanh' = 1 - tanh². The factor -v is the same for every pair, and is applied once at the end.
            inner = hidden.square_().sub_(1).mul_(gradient[:, None])
            to_w.index_add_(0, rows_w[part], inner)
            to_u.index_add_(0, rows_u[part], inner)
        return to_w.mul_(-v), to_u.mul_(-v), to_v, None, None


def pair_scores(w: Tensor, u: Tensor, v: Tensor, rows_w: Tensor, rows_u: Tensor) -> Tensor:
    """`tanh(w[rows_w] + u[rows_u]) @ v` in float32: `w` and `u` are `[N, H]`, the rows and the result `[P]`."""
    with torch.autocast(w.device.type, enabled=False):
        return _PairScores.apply(w.float(), u.float(), v.float(), rows_w, rows_u)
