"""Telling a sentence pair that has come before, in twelve bytes a pair."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numba import njit


def digest(ja: Sequence[str], en: Sequence[str]) -> int:
    """Above 0, and the same in every process."""
    text = f"{' '.join(ja)}\n{' '.join(en).lower()}"
    hashed = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(hashed) >> 1 or 1


@njit(cache=True)
def _enter(table: np.ndarray, digests: np.ndarray) -> np.ndarray:
    known = np.zeros(len(digests), np.bool_)
    for n in np.flatnonzero(digests):
        place = digests[n] % len(table)
        while table[place] and table[place] != digests[n]:
            place = (place + 1) % len(table)
        known[n] = table[place] != 0
        table[place] = digests[n]
    return known


class SeenPairs:
    """A hash table for up to `size` digests. Python's set would take six times the memory."""

    def __init__(self, size: int) -> None:
        self._table = np.zeros(size * 3 // 2 + 1, np.int64)
        self._room = size

    def enter(self, digests: Sequence[int]) -> np.ndarray:
        """Whether each was there already.

        A 0, which stands for no pair, never is, nor is one beyond the `size`.
        """
        self._room -= len(digests)
        return _enter(self._table, np.array(digests, np.int64) * (self._room >= 0))
