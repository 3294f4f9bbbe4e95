"""A built dictionary: one sorted Parquet file, of which a lookup reads one small row group."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from taiyaku.corpora.text import compose_kana
from taiyaku.errors import TaiyakuError
from taiyaku.storage.manifest import read_manifest

KIND = "dictionary"
ENTRIES_FILE = "entries.parquet"
ENTRY_SCHEMA = pa.schema(
    {"phrase": pa.string(), "paraphrase": pa.string(), "score": pa.float32(), "pivots": pa.list_(pa.string())}
)
_INDEX_KEY = b"taiyaku.first_phrases"
_PHRASES_IN_A_GROUP = 128


@dataclass(frozen=True)
class Paraphrase:
    """`pivots` are the English phrases that give most of the score, the largest first."""

    paraphrase: str
    score: float
    pivots: tuple[str, ...]


def write_entries(path: Path, tables: Iterable[pa.Table]) -> dict[str, int]:
    """Write sorted tables of whole phrases. The first phrase of each row group goes in the file's metadata."""
    firsts, counts = [], {"phrases": 0, "entries": 0}
    with pq.ParquetWriter(path, ENTRY_SCHEMA, compression="zstd", write_statistics=["phrase"]) as writer:
        for table in filter(len, tables):
            starts = [0, *pc.run_end_encode(table["phrase"].combine_chunks()).run_ends.to_pylist()[:-1]]
            for start, end in pairwise([*starts[::_PHRASES_IN_A_GROUP], len(table)]):
                firsts.append(table["phrase"][start].as_py())
                writer.write_table(table[start:end], row_group_size=end - start)
            counts["phrases"] += len(starts)
            counts["entries"] += len(table)
        writer.add_key_value_metadata({_INDEX_KEY: json.dumps(firsts, ensure_ascii=False)})
    return counts


def as_phrase(text: str) -> str:
    """Text as the dictionary spells it, without spaces."""
    return "".join(compose_kana(text).split())


class ParaphraseDictionary:
    """A dictionary that `paraphrase build` made."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if not self.folder.exists():
            raise TaiyakuError(f"{self.folder} does not exist. Make a dictionary with `paraphrase build`.")
        self.settings: dict[str, Any] = read_manifest(self.folder, KIND)["settings"]
        try:
            self._file = pq.ParquetFile(self.folder / ENTRIES_FILE)
            self._firsts: list[str] = json.loads(self._file.metadata.metadata[_INDEX_KEY])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged(error) from None

    @classmethod
    def open(cls, folder: str | Path) -> "ParaphraseDictionary":
        """Open the dictionary in `folder`, reading only its index."""
        return cls(folder)

    def _damaged(self, error: Exception) -> TaiyakuError:
        return TaiyakuError(f"{self.folder / ENTRIES_FILE} is damaged ({error}). Copy or build it again.")

    def _entries(self, phrase: str) -> pa.Table | None:
        group = bisect_right(self._firsts, phrase) - 1
        if group < 0:
            return None
        try:
            rows = self._file.read_row_group(group, use_threads=False)
        except (OSError, ValueError) as error:
            raise self._damaged(error) from None
        phrases = rows["phrase"]
        start = bisect_left(phrases, phrase, key=pa.StringScalar.as_py)
        return rows[start : bisect_right(phrases, phrase, start, key=pa.StringScalar.as_py)]

    def lookup(self, phrase: str, top: int = 10) -> list[Paraphrase]:
        """The best paraphrases of `phrase`, at most as many as the build kept; none if it is unknown.

        Spaces are ignored, and half-width kana or full-width letters are tried in their usual forms too.
        """
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        for spelling in dict.fromkeys(map(as_phrase, (phrase, unicodedata.normalize("NFKC", phrase)))):
            if rows := self._entries(spelling):
                return [
                    Paraphrase(row["paraphrase"], row["score"], tuple(row["pivots"])) for row in rows[:top].to_pylist()
                ]
        return []
