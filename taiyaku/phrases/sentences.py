"""The tokenised, cleaned corpus as Parquet lists of word numbers."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Ragged, Vocabulary
from taiyaku.corpora.parallel.pairs import LOW_SCORE, SentencePair, Skipped, Splitting
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.repeats import SeenPairs, digest
from taiyaku.progress import progress
from taiyaku.workers import Cluster, blocks_of

SENTENCES_FILE = "sentences.parquet"
ROWS_IN_A_BATCH = 2048
_BATCHES_IN_A_TASK = 2
NUMBERS = pa.list_(pa.int32())
# A dropped pair has no words, but keeps its sizes: links from other tools are checked against them.
_SCHEMA = pa.schema({"ja": NUMBERS, "en": NUMBERS, "ja_size": pa.int32(), "en_size": pa.int32()})


def from_arrow(column: pa.Array) -> Ragged:
    return Ragged.with_lengths(
        np.array(column.flatten(), np.int32), column.value_lengths().to_numpy()
    )


def to_arrow(lists: Ragged) -> pa.Array:
    return pa.ListArray.from_arrays(lists.offsets.astype(np.int32), lists.values, NUMBERS)


def read_column(path: Path, name: str, batches: slice = slice(None)) -> Iterator[pa.Array]:
    """One column in batches of `ROWS_IN_A_BATCH` rows, so that columns of different files keep
    step.
    """
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups)[batches]:
        yield file.read_row_group(group, [name], use_threads=False).column(0).combine_chunks()


def read_side(stage: Path, language: str, batches: slice = slice(None)) -> Iterator[Ragged]:
    return map(from_arrow, read_column(stage / SENTENCES_FILE, language, batches))


def task_batches(number: int) -> slice:
    """The batches of sentences that one task of extraction takes."""
    return slice(number * _BATCHES_IN_A_TASK, (number + 1) * _BATCHES_IN_A_TASK)


def read_task_sides(stage: Path, number: int) -> list[Ragged]:
    return [
        Ragged.joined(list(read_side(stage, language, task_batches(number))))
        for language in ("ja", "en")
    ]


def count_batches(stage: Path) -> int:
    return pq.ParquetFile(stage / SENTENCES_FILE).num_row_groups


def count_tasks(stage: Path) -> int:
    return -(-count_batches(stage) // _BATCHES_IN_A_TASK)


def read_words(stage: Path, language: str) -> list[str]:
    return pq.ParquetFile(stage / f"{language}_words.parquet").read().column("word").to_pylist()


def write_words(stage: Path, **vocabularies: Iterable[str]) -> None:
    for language, vocabulary in vocabularies.items():
        pq.write_table(pa.table({"word": list(vocabulary)}), stage / f"{language}_words.parquet")


class _Batch(NamedTuple):
    """Both `sides`, as numbers into the batch's own `words`; their `sizes` and `digests`; and the
    unused lines.
    """

    words: list[list[str]]
    sides: list[Ragged]
    sizes: list[list[int]]
    digests: list[int]
    problems: list[tuple[int, str]]
    too_long: int


def _numbered(
    records: list[tuple[SentencePair, int]], splitting: Splitting, max_words: int
) -> _Batch:
    ja = Vocabulary()
    en = Vocabulary()
    rows = []
    problems = []
    too_long = 0
    for record, passes in records:
        pair = tokenize_pair(record, splitting)
        fits = max(len(pair.ja), len(pair.en)) <= max_words
        if pair.problem or not passes:
            problems.append((pair.line, pair.problem or LOW_SCORE))
        too_long += passes and not fits
        words = (
            (ja.numbers(pair.ja), en.numbers(map(str.lower, pair.en)))
            if passes and fits
            else ([], [])
        )
        rows.append(
            (*words, len(pair.ja), len(pair.en), digest(pair.ja, pair.en) if all(words) else 0)
        )
    columns = list(map(list, zip(*rows, strict=True)))
    return _Batch(
        [list(ja), list(en)],
        list(map(Ragged.of, columns[:2])),
        columns[2:4],
        columns[4],
        problems,
        too_long,
    )


def write_sentences(
    folder: Path,
    corpus: ParallelCorpus,
    max_words: int,
    keep_repeats: bool,
    passing: bytes | None = None,
    *,
    cluster: Cluster,
) -> Counts:
    """One row for each record. English is put in lower case, so that "The cat" and "the cat" are
    one pivot.

    `passing` says of each record whether it may be used. Repeats make a pair's chance links look
    well attested.
    """
    ja = Vocabulary()
    en = Vocabulary()
    skipped = Skipped(corpus.name, corpus.options.strict)
    too_long = 0
    records = blocks_of(zip(corpus, passing or repeat(1), strict=False), ROWS_IN_A_BATCH)
    work = partial(_numbered, splitting=corpus.splitting, max_words=max_words)
    seen = SeenPairs(0 if keep_repeats else corpus.size)
    repeats = 0
    with (
        pq.ParquetWriter(folder / SENTENCES_FILE, _SCHEMA, compression="zstd") as writer,
        progress("Tokenising", "pairs", total=corpus.size) as bar,
    ):
        for batch in cluster.stream(work, records, in_python=True):
            for problem in batch.problems:
                skipped.add(*problem)
            too_long += batch.too_long
            repeated = seen.enter(batch.digests)
            repeats += int(repeated.sum())
            sides = (
                to_arrow(
                    Ragged(
                        np.array(vocabulary.numbers(words), np.int32)[side.values], side.offsets
                    ).emptied(repeated)
                )
                for vocabulary, words, side in zip((ja, en), batch.words, batch.sides, strict=True)
            )
            writer.write_table(pa.table([*sides, *batch.sizes], schema=_SCHEMA))
            bar.update(len(batch.sizes[0]))
    kept = corpus.size - skipped.counts.total() - too_long - repeats
    if not kept:
        raise TaiyakuError(f"{corpus.name} has no usable pair of at most {max_words} words a side.")
    write_words(folder, ja=ja, en=en)
    return {
        "lines": corpus.size,
        "pairs kept": kept,
        f"over {max_words} words": too_long,
        **({} if keep_repeats else {"repeats": repeats}),
        "bad lines": str(skipped),
    }
