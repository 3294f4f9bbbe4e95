"""A block's links as arrays, and their text, made without a Python object for each link."""

from dataclasses import dataclass
from functools import cache

import numpy as np

Links = dict[tuple[int, int], float]
"""Each (source word, target word) that is linked, in order, with its probability."""

# A link is one integer, (pair, source word, target word), so that a block is sorted and
# deduplicated in one call.
WORD_BITS = 20


@cache
def _spellings(pattern: str, count: int, divisor: int | None) -> np.ndarray:
    """`pattern` filled with each number below `count`, in eight bytes that are padded with NULs."""
    texts = [pattern.format(n / divisor if divisor else n) for n in range(count)]
    return np.array(texts, "S8").view(np.uint64)


def _spelled(numbers: np.ndarray, pattern: str, divisor: int | None = None) -> np.ndarray:
    power_of_two = 1 << int(numbers.max(initial=0)).bit_length()
    return _spellings(pattern, power_of_two, divisor)[numbers]


@dataclass(frozen=True)
class BlockLinks:
    """The L links of `size` pairs: `keys` `[L]` in rising order, and `probabilities` `[L]`."""

    size: int
    keys: np.ndarray
    probabilities: np.ndarray

    def _words(self) -> list[np.ndarray]:
        return [self.keys >> shift & 2**WORD_BITS - 1 for shift in (WORD_BITS, 0)]

    def by_pair(self) -> list[Links]:
        links: list[Links] = [{} for _ in range(self.size)]
        columns = self.keys >> 2 * WORD_BITS, *self._words(), self.probabilities
        for pair, i, j, probability in zip(*(column.tolist() for column in columns), strict=True):
            links[pair][i, j] = probability
        return links

    def _lines(self, separator: bytes, *columns: np.ndarray) -> bytes:
        """A line for each pair, from the spellings of its links, less the last `separator`."""
        cells = np.zeros((len(self.keys) + self.size, len(columns)), np.uint64)
        cells[:, 0] = ord("\n")
        cells[np.arange(len(self.keys)) + (self.keys >> 2 * WORD_BITS)] = np.stack(columns, 1)
        return cells.tobytes().translate(None, b"\0").replace(separator + b"\n", b"\n")

    def pharaoh(self) -> bytes:
        """A line such as `0-1 2-2` for each pair."""
        return self._lines(b" ", *map(_spelled, self._words(), ("{}-", "{} ")))

    def json_items(self) -> list[list[bytes]]:
        """The insides of each pair's JSON lists: `[0, 1], [2, 2]`, and rounded probabilities."""
        source, target = self._words()
        links = _spelled(source, "[{},"), _spelled(target, " {}]"), _spelled(0 * target, ", ")
        thousandths = np.rint(np.nan_to_num(self.probabilities.astype(float)) * 1000).astype(int)
        probabilities = _spelled(thousandths, "{}, ", 1000)
        return [self._lines(b", ", *columns).splitlines() for columns in (links, [probabilities])]
