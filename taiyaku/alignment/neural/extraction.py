"""From subword similarities to links: SimAlign's three methods, and PMIAlign.

B pairs have up to S source and T target subwords. `cosine` is `[B, S, T]`, and `real` `[B, S, T]`
marks the cells that are not padding. Each method gives one or two `[B, S, T]` masks of chosen
cells; two words are linked when every mask joins a subword of one to a subword of the other.
"""

from collections.abc import Sequence
from typing import Literal, Protocol

import torch
from torch import Tensor

Method = Literal["argmax", "itermax", "match", "pmi"]
_HALF_LINKED_DISCOUNT = 0.9
_SHARPNESS = 20


class LinkMethod(Protocol):
    """A method of your own. Cells that are not `real` are ignored, even if it chooses them."""

    def choose(self, cosine: Tensor, real: Tensor) -> Sequence[Tensor]: ...


def _best(scores: Tensor, allowed: Tensor) -> list[Tensor]:
    """The best allowed cell of each row, and of each column."""
    scores = scores.masked_fill(~allowed, -torch.inf)
    return [
        torch.zeros_like(allowed).scatter_(axis, scores.argmax(axis, keepdim=True), True) & allowed
        for axis in (2, 1)
    ]


def argmax(cosine: Tensor, real: Tensor) -> list[Tensor]:
    """Subwords that are each other's best."""
    rows, columns = _best(cosine, real)
    return [rows & columns]


def itermax(cosine: Tensor, real: Tensor) -> list[Tensor]:
    """Argmax, and a second round among the cells whose row or column is still free.

    As in SimAlign, a pair has no second round if a side has under three subwords or none free.
    """
    (first,) = argmax(cosine, real)
    rows = real.any(2, keepdim=True)
    columns = real.any(1, keepdim=True)
    free_rows = rows & ~first.any(2, keepdim=True)
    free_columns = columns & ~first.any(1, keepdim=True)
    long_enough = (rows.sum(1, keepdim=True) > 2) & (columns.sum(2, keepdim=True) > 2)
    again = long_enough & free_rows.any(1, keepdim=True) & free_columns.any(2, keepdim=True)
    scores = (cosine + 1) / 2 * torch.where(free_rows & free_columns, 1.0, _HALF_LINKED_DISCOUNT)
    (second,) = argmax(scores, real & again & (free_rows | free_columns))
    return [first | second]


def match(cosine: Tensor, real: Tensor) -> list[Tensor]:
    """A maximum-weight matching. The assignment problem is sequential, so the CPU solves it."""
    from scipy.optimize import linear_sum_assignment

    chosen = torch.zeros(real.shape, dtype=torch.bool)
    rows = real[:, :, 0].sum(1).tolist()
    columns = real[:, 0].sum(1).tolist()
    for n, scores in enumerate(cosine.cpu().numpy()):
        best = linear_sum_assignment(scores[: rows[n], : columns[n]], maximize=True)
        chosen.numpy()[n][best] = True
    return [chosen.to(real.device)]


def pmi(cosine: Tensor, real: Tensor) -> list[Tensor]:
    """The best p(s, t) / (p(s) p(t)) in each direction, where p is one softmax over all cells.

    That discounts the subwords that are like everything.
    """
    joint = cosine.masked_fill(~real, -torch.inf).flatten(1).softmax(1).view_as(cosine)
    independent = joint.sum(2, keepdim=True) * joint.sum(1, keepdim=True)
    return _best(joint / independent, real)


def confidence(cosine: Tensor, real: Tensor) -> Tensor:
    """The geometric mean of a cell's softmax in its row and in its column.

    It ranks links but is not calibrated.
    """
    sharp = (cosine * _SHARPNESS).masked_fill(~real, -1e4)
    return (sharp.softmax(1) * sharp.softmax(2)).sqrt()


METHODS = {"argmax": argmax, "itermax": itermax, "match": match, "pmi": pmi}
