"""How the aligner's loops are compiled, and sums that come out the same on every run."""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True)
inlined = njit(cache=True, nogil=True, inline="always")


@njit(cache=True, nogil=True, fastmath=True)
def quick_sum(values: np.ndarray) -> np.float32:
    """A vectorised sum. It is the one place where the compiler may reorder floating-point work.

    A loop that also stores is vectorised only if its arrays lie far enough apart, so with
    `fastmath` its rounding would depend on their addresses.
    """
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@inlined
def exact(count: float) -> float:
    """The nearest multiple of 2⁻²⁶. Such counts add up without rounding, in any order."""
    return (np.float64(count) + 2.0**26) - 2.0**26
