"""Sentences and links as flat integer arrays, for compiled code."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """Lists of numbers end to end: list n is `values[offsets[n] : offsets[n + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, lists: Iterable[Iterable[int]]) -> "Ragged":
        values = array("i")
        offsets = array("q", [0])
        for numbers in lists:
            values.extend(numbers)
            offsets.append(len(values))
        return cls(np.frombuffer(values, np.int32), np.frombuffer(offsets, np.int64))

    @classmethod
    def with_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.with_lengths(np.concatenate([part.values for part in parts]), lengths)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def lists(self) -> Iterator[list[int]]:
        for start, end in pairwise(self.offsets):
            yield self.values[start:end].tolist()

    def emptied(self, unwanted: np.ndarray) -> "Ragged":
        """The same number of lists, with nothing in the `unwanted` ones."""
        values = self.values[np.repeat(~unwanted, self.lengths)]
        return self.with_lengths(values, self.lengths * ~unwanted)


class Vocabulary(dict[str, int]):
    """Numbers words in the order in which they are first looked up."""

    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number

    def numbers(self, words: Iterable[str]) -> list[int]:
        return list(map(self.__getitem__, words))


LINK_BITS = 16
"""In a `Ragged` of links, `i-j` is `i << LINK_BITS | j`."""
LINK_MASK = 2**LINK_BITS - 1


def unpack_links(packed: Iterable[int]) -> list[tuple[int, int]]:
    return [(link >> LINK_BITS, link & LINK_MASK) for link in packed]
