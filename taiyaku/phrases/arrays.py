"""Counts and searches in the flat arrays that hold a batch's words."""

import numpy as np
from numba import njit


def running_totals(counts: np.ndarray) -> np.ndarray:
    """`[N + 1]`: the sum of the `counts` `[N]` before each place."""
    return np.append(0, np.cumsum(counts))


def count_in(flags: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How many of `flags` are set from each `first` to its `last`, which is included."""
    totals = running_totals(flags)
    return totals[last + 1] - totals[first]


def trimmed(
    start: np.ndarray, end: np.ndarray, is_content: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last content words of each span. The first is past the last if it has none."""
    places = np.r_[-1, np.flatnonzero(is_content), len(is_content)]
    return places[np.searchsorted(places, start)], places[np.searchsorted(places, end) - 1]


@njit(cache=True, nogil=True)
def place_of(ascending: np.ndarray, value: int) -> int:
    """Where `value` is, or -1."""
    place = np.searchsorted(ascending, value)
    return int(place) if place < len(ascending) and ascending[place] == value else -1
