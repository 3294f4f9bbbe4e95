"""One English pivot for all the inflections of a word."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.language.lemmas import english_lemma
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import read_words

_FILE = "lemmas.parquet"
# Japanese has no word for these, or a particle, so aligners attach them to whatever is near.
_FUNCTION_WORDS = {
    "a",
    "an",
    "the",
    "be",
    "to",
    "of",
    "'s",
    "and",
    "that",
    "which",
    "in",
    "by",
    "as",
    "it",
}


class EnglishLemmas(NamedTuple):
    """For each word of the English word list: its lemma, whether it is ordinary English, and
    whether it has content.
    """

    lemmas: list[str]
    is_ordinary: np.ndarray
    is_content: np.ndarray


def is_content(lemma: str) -> bool:
    return lemma not in _FUNCTION_WORDS and any(map(str.isalnum, lemma))


def write_english_lemmas(folder: Path, sentences: Path) -> Counts:
    lemmas, ordinary = zip(*map(english_lemma, read_words(sentences, "en")), strict=True)
    content = list(map(is_content, lemmas))
    pq.write_table(
        pa.table([lemmas, ordinary, content], names=EnglishLemmas._fields), folder / _FILE
    )
    return {"English words": len(lemmas), "lemmas": len(set(lemmas))}


def read_english_lemmas(stage: Path) -> EnglishLemmas:
    lemmas, ordinary, content = pq.ParquetFile(stage / _FILE).read().columns
    return EnglishLemmas(lemmas.to_pylist(), ordinary.to_numpy(), content.to_numpy())
