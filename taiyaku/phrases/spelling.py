"""Spans of word numbers as Arrow strings."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.phrases.arrays import running_totals


class Spelling(NamedTuple):
    """The text of each word, and what goes between two words."""

    words: pa.Array
    gap: str

    @classmethod
    def of(cls, words: list[str], language: str) -> "Spelling":
        """Japanese has no spaces, so that two segmentations of one string are one phrase."""
        text = pa.array(map(compose_kana, words), pa.large_string())
        return cls(text, "" if language == "ja" else " ")


def spell(words: Ragged, spans: np.ndarray, spelling: Spelling) -> pa.Array:
    """The text of `spans` `[N, 2]` of `words.values`. An empty span is null."""
    start, end = spans.T
    offsets = running_totals(end - start)
    places = np.repeat(start - offsets[:-1], end - start) + np.arange(offsets[-1])
    lists = pa.LargeListArray.from_arrays(offsets, spelling.words.take(words.values[places]))
    text = pc.binary_join(lists, pa.scalar(spelling.gap, pa.large_string()))
    return pc.if_else(pc.equal(text, ""), None, text)
