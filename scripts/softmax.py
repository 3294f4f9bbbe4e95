"""Fitting the weights of a choice among candidates."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize


def fit_softmax(
    rows: np.ndarray | sparse.csr_array, right: np.ndarray, sizes: Sequence[int], penalty: float
) -> np.ndarray:
    """The weights that make the `right` candidates likeliest, each run of `sizes` being a choice.

    `rows` is `[candidates, features]`, in float32.
    """
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (rows @ weights.astype(np.float32)).astype(float)
        # A softmax over all the candidates, and one over the right ones alone.
        both = np.stack([logits, np.where(right, logits, -np.inf)])
        totals = np.logaddexp.reduceat(both, starts, axis=1)
        expected, wanted = np.exp(both - totals.repeat(sizes, 1), dtype=np.float32)
        value = (totals[0] - totals[1]).sum() + penalty * weights @ weights
        return value, (expected - wanted) @ rows + 2 * penalty * weights

    start = np.zeros(rows.shape[1])
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
