"""The HMM of Vogel, Ney and Tillmann (1996) on one sentence pair, in one direction.

T words are generated from S others. A step goes from position i to i' with probability
`share[i]` × the weight of the jump i' − i, or stays with the null word, which remembers the
position before it (Och and Ney 2003). Jumps of up to `REACH` words have a weight each and all
longer ones share one, so a step costs S × REACH and not S².
"""

import numpy as np

from taiyaku.alignment.statistical.kernels import compiled, inlined, quick_sum

REACH = 7
NEAR = 2 * REACH + 1
"""Jump d has weight `jumps[REACH + d]`, and `jumps[NEAR]` is that of a longer one."""
NULL_PROBABILITY = np.float32(0.2)
_LEAVING = 1 - NULL_PROBABILITY


def initial_jumps() -> np.ndarray:
    """A step to the next word is the likeliest."""
    from_next_word = abs(np.arange(NEAR) - REACH - 1)
    near = 1 + 4 * 0.5**from_next_word
    return np.append(near, 1).astype(np.float32)


@inlined
def _jump(padded: np.ndarray, excess: np.ndarray, far: float, sums: np.ndarray) -> None:
    """`sums[i]` = Σ_i' weight(i' − i) x[i'], where x `[S]` is `padded` with `REACH` zeros a side.

    Each weight is `far`, and a near one has its `excess` `[NEAR]` besides.
    """
    everywhere = far * quick_sum(padded[REACH:-REACH])
    for i in range(len(sums)):
        total = everywhere
        for d in range(NEAR):
            total += padded[i + d] * excess[d]
        sums[i] = total


@inlined
def _forward(
    cells: np.ndarray, null: np.ndarray, share: np.ndarray, excess: np.ndarray, far: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """α `[T + 1, S]`, its part `[T, S]` that is not the null word's, and the `[T]` scales.

    `alpha[j]` is the position before word j, scaled to a sum of 1.
    """
    steps, states = cells.shape
    mirrored = excess[::-1].copy()
    padded = np.zeros(states + 2 * REACH, np.float32)
    alpha = np.full((steps + 1, states), 1 / states, np.float32)
    linked = np.empty_like(cells)
    scales = np.empty_like(null)
    for j in range(steps):
        for i in range(states):
            padded[REACH + i] = alpha[j, i] * share[i]
        row = linked[j]
        _jump(padded, mirrored, far, row)
        for i in range(states):
            row[i] *= cells[j, i]
        empty = NULL_PROBABILITY * null[j]
        scales[j] = scale = np.float32(1) / (empty + quick_sum(row))
        for i in range(states):
            row[i] *= scale
            alpha[j + 1, i] = row[i] + alpha[j, i] * empty * scale
    return alpha, linked, scales


@inlined
def _backward(
    cells: np.ndarray, null: np.ndarray, share: np.ndarray, excess: np.ndarray, far: float
) -> tuple[np.ndarray, np.ndarray]:
    """β, from the last word to the first. The posteriors α β replace `cells` and `null`.

    Gives the expected near jumps `[NEAR]` but for their weights, and the jumps from each of `[S]`.
    """
    alpha, linked, scales = _forward(cells, null, share, excess, far)
    steps, states = cells.shape
    padded = np.zeros(states + 2 * REACH, np.float32)
    beta = np.ones_like(share)
    onward = np.empty_like(share)
    departures = np.zeros_like(share)
    near = np.zeros(NEAR, np.float32)
    for j in range(steps - 1, -1, -1):
        row = cells[j]
        scale = scales[j]
        for i in range(states):
            padded[REACH + i] = beta[i] * row[i] * scale
            row[i] = linked[j, i] * beta[i]
        _jump(padded, excess, far, onward)
        empty = NULL_PROBABILITY * null[j] * scale
        for i in range(states):
            leaving = alpha[j, i] * share[i]
            for d in range(NEAR):
                near[d] += leaving * padded[i + d]
            departures[i] += leaving * onward[i]
            beta[i] = share[i] * onward[i] + empty * beta[i]
        null[j] = max(1 - quick_sum(row), 0)
    return near, departures


@compiled
def hmm_posteriors(
    cells: np.ndarray, null: np.ndarray, jumps: np.ndarray, counts: np.ndarray
) -> None:
    """Forward-backward. p(a_j = i) replaces t(f_j | e_i) in `cells` `[T, S]` and `null` `[T]`.

    `counts[0]` gains the expected jumps, and `counts[1]` the occasions that there were for them.
    """
    states = cells.shape[1]
    far = jumps[NEAR]
    excess = jumps[:NEAR] - far
    padded = np.zeros(states + 2 * REACH, np.float32)
    padded[REACH:-REACH] = 1
    totals = np.empty(states, np.float32)
    _jump(padded, excess, far, totals)
    share = _LEAVING / totals

    near, departures = _backward(cells, null, share, excess, far)
    near *= jumps[:NEAR]
    counts[0, :NEAR] += near
    counts[0, NEAR] += departures.sum() - near.sum()
    for i in range(states):
        low = max(REACH - i, 0)
        high = min(REACH + states - i, NEAR)
        occasions = departures[i] * share[i] / _LEAVING
        counts[1, low:high] += occasions
        counts[1, NEAR] += occasions * (states - (high - low))


def reestimate_jumps(counts: np.ndarray) -> np.ndarray:
    """Jumps made over the occasions for them. No near jump is less likely than a far one."""
    rates = (counts[0].clip(0) + 1e-3) / (counts[1] + 1e-1)
    return np.maximum(rates / rates[NEAR], 1)
