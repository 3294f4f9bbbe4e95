"""The one place where the compiler may reorder floating-point work."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def quick_sum(values: np.ndarray) -> np.float32:
    """A vectorised sum that is the same on every run.

    A loop that also stores is vectorised only if its arrays lie far enough apart, so with `fastmath` its rounding
    would depend on their addresses.
    """
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total
