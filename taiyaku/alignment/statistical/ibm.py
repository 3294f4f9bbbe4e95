"""IBM Models 1 and 2 (Brown et al. 1993) on one sentence pair, in one direction.

T words are generated from S others and the null word. As in GIZA++, Model 2's position table is
a(i | j, S). Model 1 is the case of a table with no rows.
"""

import numpy as np

from taiyaku.alignment.statistical.kernels import compiled, exact, quick_sum

POSITIONS = 100
"""Longer sentences, and later words, have Model 1's uniform positions."""


def uniform_positions() -> np.ndarray:
    """a(i | j, S) = 1 / (S + 1), as `[S, j, i]`. The null word is `i = S`."""
    allowed = np.tri(POSITIONS + 1, dtype=np.float32)[:, None].repeat(POSITIONS, 1)
    return allowed / allowed.sum(2, keepdims=True)


@compiled
def ibm_posteriors(cells: np.ndarray, null: np.ndarray, positions: np.ndarray) -> None:
    """p(a_j = i) ∝ t(f_j | e_i) a(i | j, S).

    The posteriors replace t in `cells` `[T, S]`, and in `null` `[T]` for the null word.
    """
    steps, states = cells.shape
    for j in range(steps):
        row = cells[j]
        if states < len(positions) and j < POSITIONS:
            prior = positions[states, j]
            for i in range(states):
                row[i] *= prior[i]
            null[j] *= prior[states]
        scale = np.float32(1 / (null[j] + 1e-30 + quick_sum(row)))
        for i in range(states):
            row[i] *= scale
        null[j] *= scale


@compiled
def count_positions(cells: np.ndarray, null: np.ndarray, counts: np.ndarray) -> None:
    """c(i | j, S) gains p(a_j = i)."""
    steps, states = cells.shape
    if states < len(counts):
        for j in range(min(steps, POSITIONS)):
            for i in range(states):
                counts[states, j, i] += exact(cells[j, i])
            counts[states, j, states] += exact(null[j])


def reestimate_positions(positions: np.ndarray, counts: np.ndarray) -> None:
    """a(i | j, S) ∝ c(i | j, S). Lengths that the corpus lacks stay uniform, for new text."""
    totals = counts.sum(-1, keepdims=True)
    np.divide(counts, totals, out=positions, where=totals > 0)
