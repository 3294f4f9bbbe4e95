"""A dictionary's stored form: sorted Parquet files, of which a lookup reads one small row group."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana
from taiyaku.phrases.engine import Counts, read_batches

ENTRIES_FILE = "entries.parquet"
EXAMPLES_FILE = "examples.parquet"
"""The only sentences of the corpus, row for row beside the entries. It may be deleted."""
PLAIN_SCHEMA = pa.schema(
    {
        "phrase": pa.string(),
        "paraphrase": pa.string(),
        "score": pa.float32(),
        "pivots": pa.list_(pa.string()),
        "variant": pa.bool_(),
    }
)
"""Version 1 of the format, which the paper's recipes write."""
_COUNTS = dict.fromkeys(("phrase_count", "count", "shared_count"), pa.int64())
EVIDENCE_SCHEMA = pa.schema([*PLAIN_SCHEMA, ("headword", pa.string()), *_COUNTS.items()])
"""Version 3. A spelling that is not its `headword` has one row, which points to that headword."""
_KEY = ["phrase", "paraphrase"]
_EXAMPLE = ["example_ja", "example_en"]
_EXAMPLES_SCHEMA = pa.schema(dict.fromkeys(_KEY + _EXAMPLE, pa.string()))
WITH_EXAMPLES = pa.unify_schemas([EVIDENCE_SCHEMA, _EXAMPLES_SCHEMA])
"""The two files together, and the one file of version 2."""
_INDEX_KEY = b"taiyaku.first_phrases"
_PHRASES_IN_A_GROUP = 128


@dataclass(frozen=True)
class Paraphrase:
    """One answer of a lookup. The fields from `headword` on are None in a dictionary of version 1.

    Attributes:
        paraphrase: The Japanese phrase, in the form of the query.
        score: From 0 to 1. With the default recipe, the probability that it can replace the query.
        pivots: The English phrases that give most of the score, the largest first.
        variant: Whether it is read as the phrase is, as 子ども is for 子供.
        headword: The dictionary form and commonest spelling of the query.
        phrase_count: How often the query was seen with a translation, in any inflection and
            spelling.
        count: The same for the paraphrase. For another spelling of the headword, only that spelling
            is counted.
        shared_count: The lower of the two phrases' counts with a pivot, summed over the pivots.
            None for a spelling of the query, since spellings are counted as one word.
        example_ja: A sentence of the corpus in which the paraphrase is linked to the first pivot,
            if examples are kept.
        example_en: Its translation.
        sense: The English for the sense in which it replaces the query. None for a spelling of the
            query.
    """

    paraphrase: str
    score: float
    pivots: tuple[str, ...]
    variant: bool
    headword: str | None = None
    phrase_count: int | None = None
    count: int | None = None
    shared_count: int | None = None
    example_ja: str | None = None
    example_en: str | None = None
    sense: str | None = None


def best_first(hits: Iterable[Paraphrase]) -> list[Paraphrase]:
    return sorted(hits, key=lambda hit: -hit.score)


def read_sorted(table: Path, separator: str) -> Iterator[pa.Table]:
    """Sorted entries whose pivots are joined by `separator`, as tables of whole phrases."""
    no_pivots = pa.scalar([], pa.list_(pa.string()))
    held: list[pa.Table] = []
    for rows in filter(len, read_batches(table)):
        text = rows["pivots"].cast(pa.string())
        pivots = pc.if_else(pc.equal(text, ""), no_pivots, pc.split_pattern(text, separator))
        rows = pa.concat_tables([*held, rows.set_column(3, "pivots", pivots)])
        start = pc.index(rows["phrase"], rows["phrase"][-1]).as_py()
        yield rows[:start]
        held = [rows[start:]]
    yield from held


def write_entries(
    folder: Path, schema: pa.Schema, tables: Iterable[pa.Table], tight: bool = False
) -> Counts:
    """Write sorted tables of whole phrases, with an index of each row group's first phrase.

    A `tight` file is smaller, and slower to write and to search.
    """
    files = {ENTRIES_FILE: schema}
    if schema == WITH_EXAMPLES:
        files = {ENTRIES_FILE: EVIDENCE_SCHEMA, EXAMPLES_FILE: _EXAMPLES_SCHEMA}
    options = {"compression": "zstd", "write_statistics": ["phrase"], "write_page_checksum": True}
    group = _PHRASES_IN_A_GROUP
    if tight:
        options |= {"compression_level": 19, "use_dictionary": [*_COUNTS, "score"]}
        group *= 32
    firsts = []
    phrases = entries = 0
    with ExitStack() as stack:
        writers = [
            stack.enter_context(pq.ParquetWriter(folder / name, columns, **options))
            for name, columns in files.items()
        ]
        for table in filter(len, tables):
            table = table.cast(schema)
            ends = pc.run_end_encode(table["phrase"].combine_chunks()).run_ends.to_pylist()
            for start, end in pairwise([0, *ends[group - 1 : -1 : group], len(table)]):
                rows = table[start:end]
                firsts.append(rows["phrase"][0].as_py())
                for writer in writers:
                    writer.write_table(rows.select(writer.schema.names), row_group_size=len(rows))
            phrases += len(ends)
            entries += len(table)
        for writer in writers:
            writer.add_key_value_metadata({_INDEX_KEY: json.dumps(firsts, ensure_ascii=False)})
    return {"phrases": phrases, "entries": entries}


def is_entries_file(path: Path) -> bool:
    """Whether `write_entries` wrote it."""
    try:
        return _INDEX_KEY in (pq.read_metadata(path).metadata or {})
    except (OSError, ValueError):
        return False


def as_phrase(text: str) -> str:
    """Text as the dictionary spells it, without spaces."""
    return "".join(compose_kana(text).split())


def _hit(row: dict[str, Any]) -> Paraphrase:
    del row["phrase"]
    row["pivots"] = tuple(row["pivots"])
    # The shortest decimal that gives the stored 32-bit number: 0.98, and not 0.9800000190734863.
    row["score"] = float(str(np.float32(row["score"])))
    return Paraphrase(**row)


def by_phrase(entries: pa.Table) -> Iterator[tuple[str, list[Paraphrase]]]:
    for phrase, rows in groupby(entries.to_pylist(), itemgetter("phrase")):
        yield phrase, list(map(_hit, rows))


def as_table(phrases: Iterable[tuple[str, list[Paraphrase]]], schema: pa.Schema) -> pa.Table:
    rows = [{"phrase": phrase, **vars(hit)} for phrase, hits in phrases for hit in hits]
    return pa.Table.from_pylist(rows, schema)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise TaiyakuError(f"{path} is damaged ({cause}). Copy or build it again.") from None


class _IndexedFile:
    """An open file, of which only the index is in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path):
            self._file = pq.ParquetFile(path, page_checksum_verification=True)
            self.firsts: list[str] = json.loads(self._file.metadata.metadata[_INDEX_KEY])
        self.columns = self._file.schema_arrow.names

    def group(self, number: int, schema: pa.Schema) -> pa.Table:
        with _reading(self.path):
            return self._file.read_row_group(number, schema.names, use_threads=False)


class Entries:
    """The entries of the dictionary in `folder`. Without `examples`, no sentence is read."""

    def __init__(self, folder: Path, examples: bool) -> None:
        self._file = _IndexedFile(folder / ENTRIES_FILE)
        self.has_evidence = "headword" in self._file.columns
        self.schema = EVIDENCE_SCHEMA if self.has_evidence else PLAIN_SCHEMA
        self._examples = None
        if examples and self.has_evidence and (folder / EXAMPLES_FILE).exists():
            self._examples = _IndexedFile(folder / EXAMPLES_FILE)
        has_inline_examples = examples and "example_ja" in self._file.columns
        self.has_examples = bool(self._examples) or has_inline_examples
        if self.has_examples:
            self.schema = WITH_EXAMPLES
        # A query and its dictionary form are usually in one group.
        self._recent_group = lru_cache(maxsize=4)(self._group)

    def _group(self, number: int) -> pa.Table:
        if self._examples is None:
            return self._file.group(number, self.schema)
        rows = self._file.group(number, EVIDENCE_SCHEMA)
        examples = self._examples.group(number, _EXAMPLES_SCHEMA)
        if examples.select(_KEY) != rows.select(_KEY):
            raise TaiyakuError(
                f"{self._examples.path} is of another dictionary. Delete it, or build again."
            )
        return pa.table(rows.columns + examples.select(_EXAMPLE).columns, WITH_EXAMPLES.names)

    def find(self, phrase: str) -> list[Paraphrase]:
        group = bisect_right(self._file.firsts, phrase) - 1
        if group < 0:
            return []
        rows = self._recent_group(group)
        start = bisect_left(rows["phrase"], phrase, key=pa.StringScalar.as_py)
        end = bisect_right(rows["phrase"], phrase, start, key=pa.StringScalar.as_py)
        return list(map(_hit, rows[start:end].to_pylist()))

    def groups(self) -> Iterator[pa.Table]:
        """All the entries in order, as tables of whole phrases."""
        return map(self._group, range(len(self._file.firsts)))
