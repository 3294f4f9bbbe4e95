"""IBM Models 1 and 2 (Brown et al. 1993) on one sentence pair, in one direction.

T words are generated from S others and the null word. As in GIZA++, Model 2's position table is
a(i | j, S). Model 1 is the case of a table with no rows.
"""

import numpy as np
from numba import njit

from taiyaku.alignment.statistical.summation import exact, quick_sum

POSITIONS = 100
"""Longer sentences, and later words, have Model 1's uniform positions."""


def uniform_positions() -> np.ndarray:
    """`[S, j, i]`, where `i = S` is the null word."""
    sizes = np.arange(POSITIONS + 1)[:, None, None]
    return ((np.arange(POSITIONS + 1) <= sizes) / (sizes + 1) * np.ones((1, POSITIONS, 1))).astype(
        np.float32
    )


@njit(cache=True, nogil=True)
def ibm_posteriors(cells: np.ndarray, null: np.ndarray, positions: np.ndarray) -> float:
    """Turn translation probabilities `[T, S]` and the null word's `[T]` into posteriors; give the
    log-likelihood.
    """
    steps, states = cells.shape
    likelihood = 0.0
    for j in range(steps):
        row = cells[j]
        if states < len(positions) and j < POSITIONS:
            prior = positions[states, j]
            for i in range(states):
                row[i] *= prior[i]
            null[j] *= prior[states]
        else:
            likelihood -= np.log(states + 1)
        total = null[j] + 1e-30 + quick_sum(row)
        likelihood += np.log(total)
        scale = np.float32(1 / total)
        for i in range(states):
            row[i] *= scale
        null[j] *= scale
    return likelihood


@njit(cache=True, nogil=True)
def count_positions(cells: np.ndarray, null: np.ndarray, counts: np.ndarray) -> None:
    steps, states = cells.shape
    if states < len(counts):
        for j in range(min(steps, POSITIONS)):
            for i in range(states):
                counts[states, j, i] += exact(cells[j, i])
            counts[states, j, states] += exact(null[j])


def reestimate_positions(positions: np.ndarray, counts: np.ndarray) -> None:
    """Lengths that the corpus lacks keep their uniform row, for new text."""
    totals = counts.sum(-1, keepdims=True)
    np.divide(counts, totals, out=positions, where=totals > 0, casting="same_kind")
