"""Spans of word numbers as Arrow strings."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana


class Spelling(NamedTuple):
    """The UTF-8 of each word, and how many spaces go between words."""

    words: Ragged
    gap: int

    @classmethod
    def of(cls, words: list[str], language: str) -> "Spelling":
        """Japanese is written without spaces, so that two segmentations of one string are one
        phrase.
        """
        encoded = [compose_kana(word).encode() for word in words]
        text = np.frombuffer(b"".join(encoded), np.uint8)
        return cls(
            Ragged.with_lengths(text, np.array([len(word) for word in encoded])),
            int(language != "ja"),
        )


@njit(cache=True, nogil=True)
def _spell(words: np.ndarray, spans: np.ndarray, spellings: Ragged, gap: int) -> Ragged:
    ends = np.zeros(len(spans) + 1, np.int64)
    for n in range(len(spans)):
        size = -gap
        for word in words[spans[n, 0] : spans[n, 1]]:
            size += spellings.offsets[word + 1] - spellings.offsets[word] + gap
        ends[n + 1] = ends[n] + max(size, 0)
    text = np.full(ends[-1], ord(" "), np.uint8)
    for n in range(len(spans)):
        position = ends[n]
        for word in words[spans[n, 0] : spans[n, 1]]:
            for byte in spellings.values[spellings.offsets[word] : spellings.offsets[word + 1]]:
                text[position] = byte
                position += 1
            position += gap
    return Ragged(text, ends)


def spell(words: Ragged, spans: np.ndarray, spelling: Spelling) -> pa.Array:
    """The text of `spans` `[N, 2]` of `words.values`. An empty span is null."""
    text = _spell(words.values, np.ascontiguousarray(spans), spelling.words, spelling.gap)
    present = np.packbits(text.lengths > 0, bitorder="little")
    return pa.LargeStringArray.from_buffers(
        len(spans), *map(pa.py_buffer, (text.offsets, text.values, present))
    )
