"""The tokenised, cleaned corpus as Parquet lists of word numbers."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Ragged, Vocabulary
from taiyaku.corpora.parallel.pairs import LOW_SCORE, SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Counts, table_of
from taiyaku.phrases.repeats import SeenPairs, digest
from taiyaku.progress import progress
from taiyaku.workers import Cluster, blocks_of

LANGUAGES = "ja", "en"
SENTENCES_FILE = "sentences.parquet"
ROWS_IN_A_BATCH = 2048
_BATCHES_IN_A_TASK = 2
NUMBERS = pa.list_(pa.int32())
# A dropped pair has no words, but keeps its sizes: links from other tools are checked against them.
_SIZES = dict.fromkeys(("ja_size", "en_size"), pa.int32())
_SCHEMA = pa.schema(dict.fromkeys(LANGUAGES, NUMBERS) | _SIZES)
_TOKENISED = pa.schema(
    dict.fromkeys(LANGUAGES, pa.list_(pa.string())) | _SIZES | {"digest": pa.int64()}
)


def from_arrow(column: pa.Array) -> Ragged:
    lengths = column.value_lengths().to_numpy()
    return Ragged.with_lengths(np.array(column.flatten(), np.int32), lengths)


def to_arrow(lists: Ragged) -> pa.Array:
    return pa.ListArray.from_arrays(lists.offsets.astype(np.int32), lists.values, NUMBERS)


def read_column(path: Path, name: str, batches: slice = slice(None)) -> Iterator[pa.Array]:
    """One column in batches of `ROWS_IN_A_BATCH` rows, so that different files keep step."""
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups)[batches]:
        yield file.read_row_group(group, [name], use_threads=False).column(0).combine_chunks()


def read_side(stage: Path, language: str, batches: slice = slice(None)) -> Iterator[Ragged]:
    return map(from_arrow, read_column(stage / SENTENCES_FILE, language, batches))


def task_batches(number: int) -> slice:
    """The batches of sentences that one task of extraction takes."""
    return slice(number * _BATCHES_IN_A_TASK, (number + 1) * _BATCHES_IN_A_TASK)


def read_task_sides(stage: Path, number: int) -> list[Ragged]:
    batches = task_batches(number)
    return [Ragged.joined(list(read_side(stage, language, batches))) for language in LANGUAGES]


def count_batches(stage: Path) -> int:
    return pq.ParquetFile(stage / SENTENCES_FILE).num_row_groups


def count_tasks(stage: Path) -> int:
    return -(-count_batches(stage) // _BATCHES_IN_A_TASK)


def read_words(stage: Path, language: str) -> list[str]:
    return pq.ParquetFile(stage / f"{language}_words.parquet").read().column("word").to_pylist()


def write_words(stage: Path, **vocabularies: Iterable[str]) -> None:
    for language, vocabulary in vocabularies.items():
        pq.write_table(pa.table({"word": list(vocabulary)}), stage / f"{language}_words.parquet")


def _tokenised(
    records: list[tuple[SentencePair, int]], splitting: Splitting, max_words: int
) -> tuple[pa.Table, list[tuple[int, str]]]:
    """A row for each record, whose digest is 0 if it is dropped; and the bad lines with causes."""
    rows: list[tuple] = []
    problems = []
    for record, passes in records:
        pair = tokenize_pair(record, splitting)
        sizes = len(pair.ja), len(pair.en)
        problem = pair.problem or (not passes and LOW_SCORE)
        if problem:
            problems.append((pair.line, problem))
        if problem or max(sizes) > max_words:
            rows.append(([], [], *sizes, 0))
        else:
            rows.append((pair.ja, list(map(str.lower, pair.en)), *sizes, digest(pair.ja, pair.en)))
    return table_of(rows, _TOKENISED), problems


def _numbered(sentences: pa.ChunkedArray, vocabulary: Vocabulary) -> Ragged:
    words = pc.list_flatten(sentences).combine_chunks().dictionary_encode()
    numbers = np.array(vocabulary.numbers(words.dictionary.to_pylist()), np.int32)
    return Ragged.with_lengths(
        numbers[words.indices.to_numpy()], pc.list_value_length(sentences).to_numpy()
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
    """One row for each record. English is in lower case, so that "The" and "the" are one pivot.

    `passing` says of each record whether it may be used. Repeats make a pair's chance links look
    well attested.
    """
    vocabularies = {language: Vocabulary() for language in LANGUAGES}
    skipped = corpus.new_skipped()
    records = blocks_of(zip(corpus, passing or repeat(1), strict=False), ROWS_IN_A_BATCH)
    work = partial(_tokenised, splitting=corpus.splitting, max_words=max_words)
    seen = SeenPairs(0 if keep_repeats else corpus.size)
    too_long = repeats = 0
    with (
        pq.ParquetWriter(folder / SENTENCES_FILE, _SCHEMA, compression="zstd") as writer,
        progress("Tokenising", "pairs", total=corpus.size) as bar,
    ):
        for rows, problems in cluster.stream(work, records, in_python=True):
            for problem in problems:
                skipped.add(*problem)
            digests = rows["digest"].to_pylist()
            too_long += digests.count(0) - len(problems)
            is_repeat = seen.enter(digests)
            repeats += int(is_repeat.sum())
            sides = (
                to_arrow(_numbered(rows[language], vocabulary).emptied(is_repeat))
                for language, vocabulary in vocabularies.items()
            )
            writer.write_table(pa.table([*sides, *rows.select(_SIZES).columns], schema=_SCHEMA))
            bar.update(len(rows))
    kept = corpus.size - skipped.counts.total() - too_long - repeats
    if not kept:
        raise TaiyakuError(f"{corpus.name} has no usable pair of at most {max_words} words a side.")
    write_words(folder, **vocabularies)
    return {
        "lines": corpus.size,
        "pairs kept": kept,
        f"over {max_words} words": too_long,
        **({} if keep_repeats else {"repeats": repeats}),
        "bad lines": str(skipped),
    }
