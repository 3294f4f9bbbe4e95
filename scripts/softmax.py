"""Fitting the weights of a choice among candidates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize


def fit_softmax(rows: Any, right: np.ndarray, sizes: Sequence[int], penalty: float) -> np.ndarray:
    """Maximises the probability of the `right` candidates, under a softmax over each run of `sizes`
    rows.

    `rows` is a dense or sparse matrix `[candidates, features]` of float32.
    """
    starts = np.cumsum([0, *sizes[:-1]])

    def softmax(scores: np.ndarray) -> tuple[float, np.ndarray]:
        top = np.maximum.reduceat(scores, starts)
        shares = np.exp(scores - np.repeat(top, sizes))
        totals = np.add.reduceat(shares, starts)
        return (top + np.log(totals)).sum(), shares / np.repeat(totals, sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (rows @ weights.astype(np.float32)).astype(np.float64)
        (every, shares) = softmax(scores)
        (good, good_shares) = softmax(np.where(right, scores, -np.inf))
        gradient = (shares - good_shares).astype(np.float32) @ rows
        return every - good + penalty * weights @ weights, gradient + 2 * penalty * weights

    return minimize(
        loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}
    ).x
