"""The multi-word phrases that word2phrase (Mikolov et al. 2013) forms in one language.

A token is a word's number, or that of a phrase which an earlier pass joined. Two tokens a and b
are packed as `a << 32 | b`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.phrases.arrays import place_of
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import LANGUAGES, NUMBERS, read_side, read_words
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.progress import progress

MIN_COUNT = 5
_PAIR_SCHEMA = pa.schema({"pair": pa.int64()})
_TOGETHER = f"""
SELECT pair, count(*) AS n FROM neighbours GROUP BY pair HAVING n > {MIN_COUNT} ORDER BY pair
"""


@njit(cache=True, nogil=True)
def _join(tokens: np.ndarray, pairs: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Each of the sorted `pairs` becomes its `joined` token, from left to right.

    A token that was just made does not join again.
    """
    for n in range(len(tokens) - 1):
        place = place_of(pairs, tokens[n] << 32 | tokens[n + 1])
        if place >= 0:
            tokens[n] = joined[place]
            tokens[n + 1] = -1
    return tokens[tokens >= 0]


def _neighbours(tokens: np.ndarray, counts: np.ndarray) -> pa.RecordBatch:
    """Adjacent tokens that are both frequent enough to join."""
    is_frequent = counts[tokens] >= MIN_COUNT
    pairs = tokens[:-1] << 32 | tokens[1:]
    return pa.record_batch([pairs[is_frequent[:-1] & is_frequent[1:]]], schema=_PAIR_SCHEMA)


def _scores(pairs: np.ndarray, together: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(count(ab) - 5) × tokens / (count(a) × count(b))."""
    a, b = counts[np.stack(np.divmod(pairs, 2**32))].astype(float)
    return (together - MIN_COUNT) * float(counts.sum()) / (a * b)


def find_phrases(
    read: Callable[[], Iterator[Ragged]],
    words: int,
    thresholds: Sequence[float],
    database: duckdb.DuckDBPyConnection,
) -> list[tuple[int, ...]]:
    """Every sequence of word numbers that some pass joins. `read` streams the sentences."""
    boundary = words
    numbers: dict[tuple[int, ...], int] = {(word,): word for word in range(boundary + 1)}
    passes: list[tuple[np.ndarray, np.ndarray]] = []

    def batches() -> Iterator[np.ndarray]:
        for sentences in read():
            tokens = np.insert(sentences.values, sentences.offsets, boundary).astype(np.int64)
            for joins in passes:
                tokens = _join(tokens, *joins)
            yield tokens

    def token_counts() -> np.ndarray:
        counts = np.zeros(len(numbers), np.int64)
        for tokens in batches():
            np.add.at(counts, tokens, 1)
        counts[boundary] = 0
        return counts

    counts = token_counts()
    formed: set[int] = set()
    for threshold in thresholds:
        neighbours = map(partial(_neighbours, counts=counts), batches())
        database.register("neighbours", pa.RecordBatchReader.from_batches(_PAIR_SCHEMA, neighbours))
        pairs, together = map(np.asarray, database.execute(_TOGETHER).fetchnumpy().values())
        pairs = pairs[_scores(pairs, together, counts) > threshold]
        spellings = list(numbers)
        phrases = (spellings[pair >> 32] + spellings[pair & 0xFFFFFFFF] for pair in pairs.tolist())
        joined = [numbers.setdefault(phrase, len(numbers)) for phrase in phrases]
        passes.append((pairs, np.array(joined, np.int64)))
        counts = token_counts()
        formed.update(token for token in joined if counts[token])
    return sorted(phrase for phrase, token in numbers.items() if token in formed)


def write_phrases(
    folder: Path, sentences: Path, thresholds: Sequence[float], engine: DuckDBEngine
) -> Counts:
    counts: Counts = {}
    for language in progress("word2phrase", "languages", LANGUAGES):
        read = partial(read_side, sentences, language)
        words = len(read_words(sentences, language))
        with engine.database() as database:
            phrases = pa.array(find_phrases(read, words, thresholds, database), NUMBERS)
        pq.write_table(pa.table({"words": phrases}), folder / f"{language}.parquet")
        counts[f"{language} phrases"] = len(phrases)
    return counts


class PhraseSet(NamedTuple):
    """The phrases as a trie, whose root is 0. Edge n, `node << 32 | word`, leads to `nodes[n]`."""

    edges: np.ndarray
    nodes: np.ndarray
    is_phrase: np.ndarray

    @classmethod
    def read(cls, stage: Path, language: str) -> "PhraseSet":
        children: dict[int, int] = {}
        ends = []
        for phrase in pq.ParquetFile(stage / f"{language}.parquet").read()["words"].to_pylist():
            node = 0
            for word in phrase:
                node = children.setdefault(node << 32 | word, len(children) + 1)
            ends.append(node)
        edges = np.array(list(children), np.int64)
        nodes = np.argsort(edges) + 1
        return cls(np.sort(edges), nodes, np.isin(nodes, ends))

    def holds(self, words: np.ndarray, spans: np.ndarray, max_length: int) -> np.ndarray:
        """Whether each of `spans` `[N, 2]` of `words` is a single word or one of the phrases."""
        start, end = spans.T
        return _phrase_table(words, self, max_length)[start, end - start - 1] | (end - start == 1)


@njit(cache=True, nogil=True)
def _phrase_table(words: np.ndarray, phrases: PhraseSet, max_length: int) -> np.ndarray:
    """`[start, length - 1]`: whether that span is one of `phrases`."""
    table = np.zeros((len(words), max_length), np.bool_)
    for start in range(len(words)):
        node = 0
        for extra, word in enumerate(words[start : start + max_length]):
            edge = place_of(phrases.edges, node << 32 | word)
            if edge < 0:
                break
            node = phrases.nodes[edge]
            table[start, extra] = phrases.is_phrase[edge]
    return table
