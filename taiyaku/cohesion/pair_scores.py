"""Equation (2) of the zero-anaphora paper, for a list of pairs."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.encoders.hardware import without_autocast
from taiyaku.language.documents import RELATIONS

# Pairs at a time: as many as stay in a CPU's cache, and as many as take about a gigabyte.
_ON_A_CPU = 256
_ON_A_GPU = 262_144


class PairScorer(nn.Module):
    """Everything that the paper's CAModel adds to the encoder."""

    def __init__(self, width: int, special_tokens: Tensor) -> None:
        super().__init__()
        self.special_tokens = nn.Parameter(special_tokens)
        self.candidate = nn.Linear(width, len(RELATIONS) * width)
        self.anaphor = nn.Linear(width, len(RELATIONS) * width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, batch: CohesionBatch, gpu_path: bool) -> Tensor:
        """Equation (2), s_c(t_j, t_i) = v · tanh(W_c t_j + U_c t_i), in float32.

        The tokens' `states` are `[T, H]`, and the scores of the batch's pairs `[P]`. Unlike the
        paper's, W_c has a bias.
        """
        t = states.index_select(0, batch.nodes)
        w, u = (layer(t).view(-1, t.shape[1]).float() for layer in (self.candidate, self.anaphor))
        v = self.score.weight[0].float()
        j, i, c = batch.pairs()
        size = _ON_A_GPU if gpu_path else _ON_A_CPU
        rows = ((node * len(RELATIONS) + c).split(size) for node in (j, i))
        with without_autocast(w.device):
            return _TanhScores.apply(w, u, v, list(zip(*rows, strict=True)))


_Parts = list[tuple[Tensor, Tensor]]
"""Some pairs at a time, as rows of `w` and of `u`."""


def _hidden(w: Tensor, u: Tensor, parts: _Parts) -> Iterator[Tensor]:
    for rows_w, rows_u in parts:
        yield w.index_select(0, rows_w).add_(u.index_select(0, rows_u)).tanh_()


class _TanhScores(torch.autograd.Function):
    """`tanh(w[rows_w] + u[rows_u]) @ v`.

    The hidden vectors of all pairs are the largest tensor of a step, so they are computed again,
    not kept.
    """

    @staticmethod
    def forward(context: Any, w: Tensor, u: Tensor, v: Tensor, parts: _Parts) -> Tensor:
        context.save_for_backward(w, u, v)
        context.parts = parts
        return torch.cat([hidden.mv(v) for hidden in _hidden(w, u, parts)])

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        w, u, v = context.saved_tensors
        to_w, to_u, to_v = map(torch.zeros_like, (w, u, v))
        parts = context.parts
        by_part = gradients[0].split([len(rows) for rows, _ in parts])
        layers = _hidden(w, u, parts)
        for (rows_w, rows_u), hidden, gradient in zip(parts, layers, by_part, strict=True):
            to_v.addmv_(hidden.T, gradient)
            # tanh' = 1 - tanh². The factor -v is the same for every pair, so it comes at the end.
            inner = hidden.square_().sub_(1).mul_(gradient[:, None])
            to_w.index_add_(0, rows_w, inner)
            to_u.index_add_(0, rows_u, inner)
        return to_w.mul_(-v), to_u.mul_(-v), to_v, None
