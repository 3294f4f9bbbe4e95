"""One set of links from the two directions' best links (Koehn, Och and Marcu 2003)."""

from collections.abc import Iterable

import numpy as np

from taiyaku.alignment.statistical.expectation import Direction, Pair
from taiyaku.alignment.statistical.kernels import compiled
from taiyaku.corpora.parallel.indexed import LINK_BITS

SYMMETRIZATIONS = ("intersection", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and")
_UNION = 1
_GROW_DIAG = 2
_FINAL = 3
# Moses's order, as (source, target) steps: the four sides, then the four corners.
_NEIGHBOURS = ((0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1))


@compiled
def symmetrize(source_of: np.ndarray, target_of: np.ndarray, method: int) -> np.ndarray:
    """Links `[I, J]` from each target word's source word `[J]` and the reverse `[I]`.

    A word without a partner has -1.
    """
    rows = len(target_of)
    columns = len(source_of)
    either = [(i, j) for j, i in enumerate(source_of) if i >= 0]
    either += [(i, j) for i, j in enumerate(target_of) if j >= 0]
    links = np.zeros((rows, columns), np.bool_)
    row_used = np.zeros(rows, np.bool_)
    column_used = np.zeros(columns, np.bool_)

    def add(i: int, j: int) -> None:
        links[i, j] = row_used[i] = column_used[j] = True

    def free_ends(i: int, j: int) -> int:
        return 2 - row_used[i] - column_used[j]

    for i, j in either:
        if method == _UNION or (source_of[j] == i and target_of[i] == j):
            add(i, j)
    growing = method >= _GROW_DIAG
    while growing:
        growing = False
        for column in range(columns):
            for row in range(rows):
                if not links[row, column]:
                    continue
                for down, right in _NEIGHBOURS:
                    i = row + down
                    j = column + right
                    inside = 0 <= i < rows and 0 <= j < columns
                    if inside and free_ends(i, j) and (source_of[j] == i or target_of[i] == j):
                        add(i, j)
                        growing = True
    if method >= _FINAL:
        for i, j in either:
            if free_ends(i, j) >= (1 if method == _FINAL else 2):
                add(i, j)
    return links


@compiled
def _partners(direction: Direction) -> np.ndarray:
    """Each word's likeliest partner, or -1 for the null word."""
    _, cells, null = direction
    best = np.full(len(null), -1)
    for j, highest in enumerate(null):
        for i in range(cells.shape[1]):
            if cells[j, i] > highest:
                best[j] = i
                highest = cells[j, i]
    return best


@compiled
def decode(pairs: Iterable[Pair], method: int) -> list[list[int]]:
    """Each pair's symmetrised links, packed and in order."""
    packed = []
    for _, forward, backward in pairs:
        links = symmetrize(_partners(forward), _partners(backward), method)
        rows, columns = links.shape
        packed.append(
            [i << LINK_BITS | j for i in range(rows) for j in range(columns) if links[i, j]]
        )
    return packed
