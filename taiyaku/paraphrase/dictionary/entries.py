"""A dictionary's stored form: one sorted Parquet file, of which a lookup reads one small row group."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana

ENTRIES_FILE = "entries.parquet"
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
_EVIDENCE = {
    "headword": pa.string(),
    **dict.fromkeys(("phrase_count", "count", "shared_count"), pa.int64()),
    **dict.fromkeys(("example_ja", "example_en"), pa.string()),
}
EVIDENCE_SCHEMA = pa.schema([*PLAIN_SCHEMA, *_EVIDENCE.items()])
"""Version 2. A spelling that is not its own `headword` has one row, which points to that headword."""
_INDEX_KEY = b"taiyaku.first_phrases"
_PHRASES_IN_A_GROUP = 128


@dataclass(frozen=True)
class Paraphrase:
    """One answer of a lookup. The fields from `headword` on are None in a dictionary of version 1.

    Attributes:
        paraphrase: The Japanese phrase, in the form of the query.
        score: From 0 to 1. With the default recipe, the chance that it can replace the query.
        pivots: The English phrases that give most of the score, the largest first.
        variant: Whether it is read as the phrase is, as 子ども is for 子供.
        headword: The dictionary form and commonest spelling of the query.
        phrase_count: How often the query was seen with a translation, in any inflection and spelling.
        count: The same for the paraphrase. For another spelling of the headword, only that spelling is counted.
        shared_count: The lower of the two phrases' counts with a pivot, summed over the pivots.
            None for a spelling of the query, since spellings are counted as one word.
        example_ja: A sentence of the corpus in which the paraphrase is linked to the first pivot.
        example_en: Its translation.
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


def whole_phrases(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same sorted rows, cut only between phrases."""
    held: list[pa.Table] = []
    for table in filter(len, tables):
        table = pa.concat_tables([*held, table])
        start = pc.index(table["phrase"], table["phrase"][-1]).as_py()
        yield table[:start]
        held = [table[start:]]
    yield from held


def write_entries(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> dict[str, int]:
    """Write sorted tables of whole phrases. The first phrase of each row group goes in the file's metadata."""
    firsts, counts = [], {"phrases": 0, "entries": 0}
    with pq.ParquetWriter(
        path, schema, compression="zstd", write_statistics=["phrase"], write_page_checksum=True
    ) as writer:
        for table in filter(len, tables):
            table = table.cast(schema)
            starts = [0, *pc.run_end_encode(table["phrase"].combine_chunks()).run_ends.to_pylist()[:-1]]
            for start, end in pairwise([*starts[::_PHRASES_IN_A_GROUP], len(table)]):
                firsts.append(table["phrase"][start].as_py())
                writer.write_table(table[start:end], row_group_size=end - start)
            counts["phrases"] += len(starts)
            counts["entries"] += len(table)
        writer.add_key_value_metadata({_INDEX_KEY: json.dumps(firsts, ensure_ascii=False)})
    return counts


def format_version(path: Path) -> int:
    return 2 if "headword" in pq.read_schema(path).names else 1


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
    return Paraphrase(**row)


def by_phrase(entries: pa.Table) -> Iterator[tuple[str, list[Paraphrase]]]:
    for phrase, rows in groupby(entries.to_pylist(), itemgetter("phrase")):
        yield phrase, list(map(_hit, rows))


def as_table(phrases: Iterable[tuple[str, list[Paraphrase]]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([{"phrase": phrase, **vars(hit)} for phrase, hits in phrases for hit in hits], schema)


class EntriesFile:
    """An open file of entries, of which only the index is in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = pq.ParquetFile(path, page_checksum_verification=True)
            self._firsts: list[str] = json.loads(self._file.metadata.metadata[_INDEX_KEY])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged(error) from None
        # A query and its dictionary form are usually in one group.
        self._recent_group = lru_cache(maxsize=4)(self._group)
        self.has_evidence = "headword" in self._file.schema_arrow.names
        self.schema = EVIDENCE_SCHEMA if self.has_evidence else PLAIN_SCHEMA

    def _damaged(self, error: Exception) -> TaiyakuError:
        return TaiyakuError(f"{self.path} is damaged ({' '.join(str(error).split())}). Copy or build it again.")

    def _group(self, number: int) -> pa.Table:
        try:
            return self._file.read_row_group(number, use_threads=False)
        except (OSError, ValueError, IndexError) as error:
            raise self._damaged(error) from None

    def find(self, phrase: str) -> list[Paraphrase]:
        group = bisect_right(self._firsts, phrase) - 1
        if group < 0:
            return []
        rows = self._recent_group(group)
        start = bisect_left(rows["phrase"], phrase, key=pa.StringScalar.as_py)
        end = bisect_right(rows["phrase"], phrase, start, key=pa.StringScalar.as_py)
        return list(map(_hit, rows[start:end].to_pylist()))

    def groups(self) -> Iterator[pa.Table]:
        """All the entries in order, as tables of whole phrases."""
        return map(self._group, range(len(self._firsts)))
