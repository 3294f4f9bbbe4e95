"""The HMM of Vogel, Ney and Tillmann (1996) on one sentence pair, in one direction.

The null word remembers the position before it (Och and Ney 2003). Jumps of up to `REACH` words have
a weight each and all longer ones share one, so a step costs S × REACH and not S².
"""

import numpy as np
from numba import njit

from taiyaku.alignment.statistical.summation import quick_sum

REACH = 7
NEAR = 2 * REACH + 1
"""Jump d has weight `jumps[REACH + d]`, and `jumps[NEAR]` is that of a longer one."""
NULL_PROBABILITY = 0.2


def initial_jumps() -> np.ndarray:
    return np.append(1 + 4 * 0.5 ** np.abs(np.arange(NEAR) - REACH - 1), 1).astype(np.float32)


@njit(cache=True, nogil=True, inline="always")
def _spread(padded: np.ndarray, extra: np.ndarray, base: float, out: np.ndarray) -> None:
    for i in range(len(out)):
        total = base
        for d in range(NEAR):
            total += padded[i + d] * extra[d]
        out[i] = total


@njit(cache=True, nogil=True)
def hmm_posteriors(
    cells: np.ndarray, null: np.ndarray, jumps: np.ndarray, jump_counts: np.ndarray
) -> float:
    """Forward-backward. Turns translation probabilities `[T, S]` and the null word's `[T]` into
    posteriors.

    `jump_counts[0]` gains the expected jumps, and `jump_counts[1]` the chances that there were to
    make them.
    """
    steps, states = cells.shape
    far = jumps[NEAR]
    leave = np.float32(1 - NULL_PROBABILITY)
    stay = np.float32(NULL_PROBABILITY)
    extra = jumps[:NEAR] - far
    mirrored = extra[::-1].copy()
    padded = np.zeros(states + 2 * REACH, np.float32)
    inner = padded[REACH : REACH + states]
    moved = np.empty(states, np.float32)
    inner[:] = 1
    _spread(padded, extra, far * np.float32(states), moved)
    share = leave / moved

    # at[j] is the position before word j; real[j] is the part of at[j + 1] that comes from a real
    # word.
    at = np.empty((steps + 1, states), np.float32)
    real = np.empty((steps, states), np.float32)
    at[0] = 1 / states
    scales = np.empty(steps, np.float32)
    likelihood = 0.0
    for j in range(steps):
        before = at[j]
        after = at[j + 1]
        row = cells[j]
        own = real[j]
        for i in range(states):
            inner[i] = before[i] * share[i]
        _spread(padded, mirrored, far * quick_sum(inner), moved)
        empty = stay * null[j]
        for i in range(states):
            own[i] = moved[i] * row[i]
        total = empty + quick_sum(own)
        scales[j] = scale = np.float32(1) / total
        likelihood += np.log(total)
        for i in range(states):
            own[i] *= scale
            after[i] = own[i] + before[i] * empty * scale

    rest = np.ones(states, np.float32)
    departures = np.zeros(states, np.float32)
    near = np.zeros(NEAR, np.float32)
    for j in range(steps - 1, -1, -1):
        before = at[j]
        row = cells[j]
        own = real[j]
        scale = scales[j]
        for i in range(states):
            inner[i] = rest[i] * row[i] * scale
            row[i] = own[i] * rest[i]
        _spread(padded, extra, far * quick_sum(inner), moved)
        empty = stay * null[j] * scale
        for i in range(states):
            weight = before[i] * share[i]
            for d in range(NEAR):
                near[d] += weight * padded[i + d]
            departures[i] += weight * moved[i]
            rest[i] = share[i] * moved[i] + empty * rest[i]
        null[j] = max(1 - quick_sum(row), 0)

    jump_counts[0, :NEAR] += near * jumps[:NEAR]
    jump_counts[0, NEAR] += departures.sum() - (near * jumps[:NEAR]).sum()
    for i in range(states):
        low = max(REACH - i, 0)
        high = min(REACH + states - i, NEAR)
        chance = departures[i] * share[i] / leave
        jump_counts[1, low:high] += chance
        jump_counts[1, NEAR] += chance * (states - (high - low))
    return likelihood


def reestimate_jumps(jump_counts: np.ndarray) -> np.ndarray:
    """Jumps made over chances to make them. No near jump is less likely than a far one."""
    rates = (jump_counts[0].clip(0) + 1e-3) / (jump_counts[1] + 1e-1)
    return np.maximum(rates / rates[NEAR], 1).astype(np.float32)
