"""One set of links from the two directions' best links (Koehn, Och and Marcu 2003)."""

import numpy as np
from numba import njit

from taiyaku.alignment.statistical.expectation import PairBatch, Posteriors, pair_views
from taiyaku.corpora.parallel.indexed import LINK_BITS

SYMMETRIZATIONS = ("intersection", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and")
_INTERSECTION, _UNION, _GROW_DIAG, _FINAL, _FINAL_AND = range(len(SYMMETRIZATIONS))
# Moses's order, as (source, target) steps: the four sides, then the four corners.
_NEIGHBOURS = ((0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1))


@njit(cache=True, nogil=True)
def symmetrize(source_of: np.ndarray, target_of: np.ndarray, method: int) -> np.ndarray:
    """Links `[I, J]` from each target word's source word `[J]` and the reverse `[I]`; -1 is no
    word.
    """
    rows = len(target_of)
    columns = len(source_of)
    links = np.zeros((rows, columns), np.bool_)
    row_used = np.zeros(rows, np.bool_)
    column_used = np.zeros(columns, np.bool_)
    for j in range(columns):
        i = source_of[j]
        if i >= 0 and (method == _UNION or target_of[i] == j):
            links[i, j] = row_used[i] = column_used[j] = True
    if method == _UNION:
        for i in range(rows):
            if target_of[i] >= 0:
                links[i, target_of[i]] = True
    grown = method >= _GROW_DIAG
    while grown:
        grown = False
        for j in range(columns):
            for i in range(rows):
                if not links[i, j]:
                    continue
                for down, right in _NEIGHBOURS:
                    row = i + down
                    column = j + right
                    if (
                        0 <= row < rows
                        and 0 <= column < columns
                        and not (row_used[row] and column_used[column])
                        and (source_of[column] == row or target_of[row] == column)
                    ):
                        links[row, column] = row_used[row] = column_used[column] = grown = True
    if method >= _FINAL:
        for direction in range(2):
            for j in range(columns):
                for i in range(rows):
                    if target_of[i] == j if direction else source_of[j] == i:
                        free = int(not row_used[i]) + int(not column_used[j])
                        if free == 2 or (free == 1 and method == _FINAL):
                            links[i, j] = row_used[i] = column_used[j] = True
    return links


@njit(cache=True, nogil=True)
def _best(cells: np.ndarray, null: np.ndarray) -> np.ndarray:
    best = np.full(len(null), -1, np.int64)
    for j in range(len(null)):
        highest = null[j]
        for i in range(cells.shape[1]):
            if cells[j, i] > highest:
                best[j], highest = i, cells[j, i]
    return best


@njit(cache=True, nogil=True)
def decode(batch: PairBatch, found: Posteriors, method: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word takes its likeliest partner.

    Gives the packed, symmetrised links and each pair's count.
    """
    packed = np.empty(len(found.null_source) + len(found.null_target), np.int32)
    lengths = np.zeros(len(batch.cells) - 1, np.int64)
    size = 0
    for n in range(len(lengths)):
        forward, backward, null_target, null_source = pair_views(batch, found, n)
        links = symmetrize(_best(forward, null_target), _best(backward, null_source), method)
        for i in range(links.shape[0]):
            for j in range(links.shape[1]):
                if links[i, j]:
                    packed[size] = i << LINK_BITS | j
                    size += 1
                    lengths[n] += 1
    return packed[:size].copy(), lengths
