"""The multi-word phrases that word2phrase (Mikolov et al. 2013) forms in one language."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import read_side, read_words
from taiyaku.progress import progress

MIN_COUNT = 5
_PAIR_SCHEMA = pa.schema({"pair": pa.int64()})


class Joins(NamedTuple):
    """One pass: the sorted pairs `a << 32 | b` that it joins, and the token that each becomes."""

    pairs: np.ndarray
    tokens: np.ndarray


@njit(cache=True, nogil=True)
def _join(sentences: Ragged, joins: Joins, formed: np.ndarray) -> Ragged:
    """Left to right; a token that was just made does not join again.

    Marks the joins that were `formed`.
    """
    values = np.empty_like(sentences.values)
    offsets = np.zeros_like(sentences.offsets)
    size = 0
    for n in range(len(offsets) - 1):
        position = sentences.offsets[n]
        end = sentences.offsets[n + 1]
        while position < end:
            values[size] = sentences.values[position]
            position += 1
            if position < end:
                pair = np.int64(values[size]) << 32 | sentences.values[position]
                found = np.searchsorted(joins.pairs, pair)
                if found < len(joins.pairs) and joins.pairs[found] == pair:
                    values[size] = joins.tokens[found]
                    formed[found] = True
                    position += 1
            size += 1
        offsets[n + 1] = size
    return Ragged(values[:size], offsets)


def _neighbours(sentences: Ragged, counts: np.ndarray) -> np.ndarray:
    """Adjacent tokens within a sentence, both frequent enough to join."""
    values = sentences.values.astype(np.int64)
    frequent = counts[values] >= MIN_COUNT
    is_first = np.zeros(len(values) + 1, bool)
    is_first[sentences.offsets] = True
    return (values[:-1] << 32 | values[1:])[frequent[:-1] & frequent[1:] & ~is_first[1:-1]]


def _scoring_pairs(
    read: Callable[[], Iterator[Ragged]],
    counts: np.ndarray,
    threshold: float,
    database: duckdb.DuckDBPyConnection,
) -> np.ndarray:
    """The pairs with (count(ab) - 5) × tokens / (count(a) × count(b)) above `threshold`."""
    batches = (
        pa.record_batch([_neighbours(batch, counts)], schema=_PAIR_SCHEMA) for batch in read()
    )
    database.register("neighbours", pa.RecordBatchReader.from_batches(_PAIR_SCHEMA, batches))
    query = f"SELECT pair, count(*) AS n FROM neighbours GROUP BY pair HAVING n > {MIN_COUNT} ORDER BY pair"
    pairs, together = map(np.asarray, database.execute(query).fetchnumpy().values())
    scores = (
        (together - MIN_COUNT)
        * float(counts.sum())
        / (counts[pairs >> 32] * counts[pairs & 0xFFFFFFFF].astype(float))
    )
    return pairs[scores > threshold]


def find_phrases(
    read: Callable[[], Iterator[Ragged]],
    words: int,
    thresholds: Sequence[float],
    database: duckdb.DuckDBPyConnection,
) -> list[tuple[int, ...]]:
    """Every sequence of word numbers that some pass joins.

    `read` streams the sentences, twice a pass.
    """
    spellings: list[tuple[int, ...]] = [(word,) for word in range(words)]
    numbers: dict[tuple[int, ...], int] = {}
    passes: list[tuple[Joins, np.ndarray]] = []

    def joined() -> Iterator[Ragged]:
        for batch in read():
            for joins, formed in passes:
                batch = _join(batch, joins, formed)
            yield batch

    def token_counts() -> np.ndarray:
        counts = np.zeros(len(spellings), np.int64)
        for batch in joined():
            np.add.at(counts, batch.values, 1)
        return counts

    counts = token_counts()
    for threshold in thresholds:
        pairs = _scoring_pairs(joined, counts, threshold, database)
        phrases = [spellings[pair >> 32] + spellings[pair & 0xFFFFFFFF] for pair in pairs.tolist()]
        for phrase in phrases:
            if numbers.setdefault(phrase, len(spellings)) == len(spellings):
                spellings.append(phrase)
        tokens = np.array([numbers[phrase] for phrase in phrases], np.int32)
        passes.append((Joins(pairs, tokens), np.zeros(len(pairs), bool)))
        counts = token_counts()
    return sorted({spellings[token] for joins, formed in passes for token in joins.tokens[formed]})


def write_phrases(
    folder: Path,
    sentences: Path,
    thresholds: Sequence[float],
    database: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]],
) -> Counts:
    counts: Counts = {}
    for language in progress("word2phrase", "languages", ("ja", "en")):
        words = len(read_words(sentences, language))
        with database() as connection:
            phrases = find_phrases(
                partial(read_side, sentences, language), words, thresholds, connection
            )
        pq.write_table(
            pa.table({"words": pa.array(phrases, pa.list_(pa.int32()))}),
            folder / f"{language}.parquet",
        )
        counts[f"{language} phrases"] = len(phrases)
    return counts


def read_phrases(stage: Path, language: str) -> list[list[int]]:
    return pq.ParquetFile(stage / f"{language}.parquet").read()["words"].to_pylist()
