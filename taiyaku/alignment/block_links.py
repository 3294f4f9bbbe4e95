"""The links of a block of pairs as arrays, and their text, made without a Python object for each
link.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

Links = dict[tuple[int, int], float]
"""Each (source word, target word) that is linked, in order, with its probability."""

# A link is one integer, (pair, source word, target word), so that a block is sorted and
# deduplicated in one call.
WORD_BITS = 20
_WORD_MASK = 2**WORD_BITS - 1


@cache
def _spellings(pattern: str, count: int, divisor: int | None = None) -> np.ndarray:
    """`pattern` filled with each number below `count`, in eight bytes that are padded with NULs."""
    return np.array(
        [pattern.format(n / divisor if divisor else n) for n in range(count)], "S8"
    ).view(np.uint64)


def _spelled(numbers: np.ndarray, pattern: str, divisor: int | None = None) -> np.ndarray:
    return _spellings(pattern, 1 << int(numbers.max(initial=0)).bit_length(), divisor)[numbers]


@dataclass(frozen=True)
class BlockLinks:
    """The L links of `size` pairs: `keys` `[L]` in rising order, and their `probabilities` `[L]`."""

    size: int
    keys: np.ndarray
    probabilities: np.ndarray

    @property
    def _pairs(self) -> np.ndarray:
        return self.keys >> 2 * WORD_BITS

    @property
    def _words(self) -> tuple[np.ndarray, np.ndarray]:
        return self.keys >> WORD_BITS & _WORD_MASK, self.keys & _WORD_MASK

    def by_pair(self) -> list[Links]:
        links: list[Links] = [{} for _ in range(self.size)]
        columns = (column.tolist() for column in (self._pairs, *self._words, self.probabilities))
        for pair, source, target, probability in zip(*columns, strict=True):
            links[pair][source, target] = probability
        return links

    def _lines(self, columns: list[np.ndarray], separator: bytes) -> bytes:
        """A line for each pair, of its links' spellings `columns`.

        Each ends with the `separator`, but the last.
        """
        line_end = np.array(b"\n", "S8").view(np.uint64)
        cells = np.zeros((len(self.keys) + self.size, len(columns)), np.uint64)
        cells[:, 0] = line_end
        cells[np.arange(len(self.keys)) + self._pairs] = np.stack(columns, 1)
        return cells.tobytes().translate(None, b"\0").replace(separator + b"\n", b"\n")

    def pharaoh(self) -> bytes:
        """A line such as `0-1 2-2` for each pair."""
        source, target = self._words
        return self._lines([_spelled(source, "{}-"), _spelled(target, "{} ")], b" ")

    def json_items(self) -> tuple[list[bytes], list[bytes]]:
        """For each pair, the insides of two JSON lists: `[0, 1], [2, 2]`, and the probabilities to
        three decimals.
        """
        source, target = self._words
        links = self._lines(
            [_spelled(source, "[{},"), _spelled(target, " {}]"), _spelled(0 * target, ", ")], b", "
        )
        thousandths = np.rint(np.nan_to_num(self.probabilities.astype(np.float64)) * 1000).astype(
            np.int64
        )
        probabilities = self._lines([_spelled(thousandths, "{}, ", 1000)], b", ")
        return links.split(b"\n")[:-1], probabilities.split(b"\n")[:-1]
