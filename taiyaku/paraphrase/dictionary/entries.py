"""A built dictionary: one sorted Parquet file, of which a lookup reads one small row group."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import compose_kana
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import MANIFEST, manifest_text, read_manifest

KIND = "dictionary"
ENTRIES_FILE = "entries.parquet"
ENTRY_SCHEMA = pa.schema(
    {
        "phrase": pa.string(),
        "paraphrase": pa.string(),
        "score": pa.float32(),
        "pivots": pa.list_(pa.string()),
        "variant": pa.bool_(),
    }
)
CONTEXT_ENCODER = "FacebookAI/xlm-roberta-base"
_INDEX_KEY = b"taiyaku.first_phrases"
_PHRASES_IN_A_GROUP = 128


@dataclass(frozen=True)
class Paraphrase:
    """One answer of a lookup.

    Attributes:
        paraphrase: The Japanese phrase.
        score: From 0 to 1. It ranks the paraphrases of one phrase.
        pivots: The English phrases that give most of the score, the largest first.
        variant: Whether it is read as the phrase is, as 子ども is for 子供.
    """

    paraphrase: str
    score: float
    pivots: tuple[str, ...]
    variant: bool


def write_entries(path: Path, tables: Iterable[pa.Table]) -> dict[str, int]:
    """Write sorted tables of whole phrases. The first phrase of each row group goes in the file's metadata."""
    firsts, counts = [], {"phrases": 0, "entries": 0}
    with pq.ParquetWriter(
        path, ENTRY_SCHEMA, compression="zstd", write_statistics=["phrase"], write_page_checksum=True
    ) as writer:
        for table in filter(len, tables):
            starts = [0, *pc.run_end_encode(table["phrase"].combine_chunks()).run_ends.to_pylist()[:-1]]
            for start, end in pairwise([*starts[::_PHRASES_IN_A_GROUP], len(table)]):
                firsts.append(table["phrase"][start].as_py())
                writer.write_table(table[start:end], row_group_size=end - start)
            counts["phrases"] += len(starts)
            counts["entries"] += len(table)
        writer.add_key_value_metadata({_INDEX_KEY: json.dumps(firsts, ensure_ascii=False)})
    return counts


def publish(folder: Path, write: Callable[[Path], object], settings: dict[str, Any], **records: object) -> None:
    """Replace the entries, which `write` puts at the path that it is given, and then the manifest."""
    with replacing(folder / MANIFEST) as manifest:
        manifest.write_text(manifest_text(KIND, settings, **records), encoding="utf-8")
        with replacing(folder / ENTRIES_FILE) as entries:
            write(entries)


def as_phrase(text: str) -> str:
    """Text as the dictionary spells it, without spaces."""
    return "".join(compose_kana(text).split())


class ParaphraseDictionary:
    """A dictionary that `paraphrase build` made.

    >>> dictionary = ParaphraseDictionary.open("dict")
    >>> [(hit.paraphrase, hit.pivots) for hit in dictionary.lookup("不気味な", top=1)]
    [('奇妙な', ('eerie',))]
    >>> dictionary.lookup("知らない語")
    []
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if not self.folder.exists():
            raise TaiyakuError(f"{self.folder} does not exist. Make a dictionary with `paraphrase build`.")
        self.settings: dict[str, Any] = read_manifest(self.folder, KIND)["settings"]
        try:
            self._file = pq.ParquetFile(self.folder / ENTRIES_FILE, page_checksum_verification=True)
            self._firsts: list[str] = json.loads(self._file.metadata.metadata[_INDEX_KEY])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged(error) from None

    @classmethod
    def open(cls, folder: str | Path) -> "ParaphraseDictionary":
        """Open the dictionary in `folder`, reading only its index."""
        return cls(folder)

    def _damaged(self, error: Exception) -> TaiyakuError:
        return TaiyakuError(f"{self.folder / ENTRIES_FILE} is damaged ({error}). Copy or build it again.")

    def _group(self, number: int) -> pa.Table:
        try:
            return self._file.read_row_group(number, use_threads=False)
        except (OSError, ValueError, IndexError) as error:
            raise self._damaged(error) from None

    def _entries(self, phrase: str) -> list[Paraphrase]:
        group = bisect_right(self._firsts, phrase) - 1
        if group < 0:
            return []
        rows = self._group(group)
        phrases = rows["phrase"]
        start = bisect_left(phrases, phrase, key=pa.StringScalar.as_py)
        return list(
            map(_hit, rows[start : bisect_right(phrases, phrase, start, key=pa.StringScalar.as_py)].to_pylist())
        )

    def lookup(
        self, phrase: str, top: int = 10, *, context: str | None = None, encoder: str = CONTEXT_ENCODER
    ) -> list[Paraphrase]:
        """The best paraphrases of `phrase`, at most as many as the build kept; none if it is unknown.

        Spaces are ignored, and half-width kana or full-width letters are tried in their usual forms too.
        `context` is a sentence that holds the phrase: the masked language model `encoder` then ranks what fits there.
        """
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        spellings = dict.fromkeys(map(as_phrase, (phrase, unicodedata.normalize("NFKC", phrase))))
        hits = next(filter(None, map(self._entries, spellings)), [])
        if context is not None:
            from taiyaku.paraphrase.dictionary.context import fits

            hits = reranked(hits, fits(as_phrase(phrase), [hit.paraphrase for hit in hits], context, encoder))
        return hits[:top]


def _hit(row: dict[str, Any]) -> Paraphrase:
    return Paraphrase(row["paraphrase"], row["score"], tuple(row["pivots"]), row["variant"])


def reranked(hits: list[Paraphrase], factors: Iterable[float]) -> list[Paraphrase]:
    """The same total score, shared out in proportion to each score times its factor."""
    products = [hit.score * factor for hit, factor in zip(hits, factors, strict=True)]
    scale = sum(hit.score for hit in hits) / (sum(products) or 1)
    rescored = (replace(hit, score=scale * product) for hit, product in zip(hits, products, strict=True))
    return sorted(rescored, key=lambda hit: -hit.score)


def entry_groups(dictionary: ParaphraseDictionary, most: int | None = None) -> Iterator[pa.Table]:
    """Entries in order, as tables of whole phrases: all of them, or at `most` so many tables, evenly spread."""
    size = len(dictionary._firsts)
    return map(dictionary._group, range(0, size, -(-size // most) if most and size else 1))


def by_phrase(entries: pa.Table) -> Iterator[tuple[str, list[Paraphrase]]]:
    for phrase, rows in groupby(entries.to_pylist(), itemgetter("phrase")):
        yield phrase, list(map(_hit, rows))


def as_table(phrases: Iterable[tuple[str, list[Paraphrase]]]) -> pa.Table:
    return pa.Table.from_pylist(
        [{"phrase": phrase, **vars(hit)} for phrase, hits in phrases for hit in hits], ENTRY_SCHEMA
    )
