"""All that the corpus and the analysers say of each headword, in files that every task maps into memory."""

import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.numerals import numerals
from taiyaku.language.word_kinds import WordClass
from taiyaku.paraphrase.pivoting.pivot_lists import PivotLists, store_arrays, store_lists, write_pivot_lists
from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows, read_batches
from taiyaku.storage.atomic import remove

_SIZES = "sizes.json"
CHARACTERS, _OPPOSITES = 8, 4
TRAITS = np.dtype(
    [
        ("sightings", np.float32),
        ("words", np.float32),
        ("name_share", np.float32),
        ("has_name", np.bool_),
        ("role", np.int8),
        ("characters", np.int32, CHARACTERS),
        ("length", np.int16),
        ("sound", np.uint32),
        ("numbers", np.uint32),
        ("word", np.uint32),
        ("opposites", np.uint32, _OPPOSITES),
        ("category", np.uint32),
        ("neighbours", np.float32, (2, len(WordClass))),
    ]
)
"""Text is stored as a checksum, which is 0 for none. `characters` are the first of the phrase without its ending."""

_ENDING = re.compile("(?<=..)(?:する|な|に)$")
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_SIGHTINGS = """
SELECT ja_id, role, words, is_name, before, after, word_before, word_after, sentence
FROM pairs JOIN (SELECT spelling, ja FROM headwords) USING (spelling) JOIN ja_ids USING (ja)
"""
_QUERIES = {
    "occurrences": "SELECT DISTINCT ja_id, CAST(sentence AS INT) AS sentence FROM sightings ORDER BY 1, 2",
    "contexts": """
        WITH contexts AS (
            SELECT ja_id, 2 * word_before AS context FROM sightings WHERE word_before >= 0
            UNION ALL SELECT ja_id, 2 * word_after + 1 FROM sightings WHERE word_after >= 0
        )
        SELECT ja_id, CAST(context AS INT) AS context, CAST(n AS INT) AS n, CAST(uses AS INT) AS uses
        FROM (SELECT ja_id, context, count(*) AS n FROM contexts GROUP BY ja_id, context)
        JOIN (SELECT context, count(*) AS uses FROM contexts GROUP BY context) USING (context) ORDER BY 1, 2""",
    "links": """
        SELECT ja_id, CAST(sightings AS INT) AS sightings, CAST(is_ordinary AS TINYINT) AS is_ordinary
        FROM phrase_table JOIN ja_ids USING (ja) JOIN en_ids USING (en) ORDER BY ja_id, en_id""",
    "analyses": """
        SELECT ja, has_name, sound, numbers, word, opposites, category
        FROM headwords JOIN ja_ids USING (ja) WHERE spelling = ja ORDER BY ja_id""",
}


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _analysed(row: dict[str, Any]) -> tuple:
    text = _ENDING.sub("", unicodedata.normalize("NFKC", row["ja"]))
    numbers = row["numbers"] or numerals(text).translate(_DIGITS)
    opposites = [*map(_checksum, row["opposites"].split()), *[0] * _OPPOSITES][:_OPPOSITES]
    characters = list(map(ord, text[:CHARACTERS].ljust(CHARACTERS, "\0")))
    checksums = map(_checksum, (row["sound"], numbers, row["word"], row["category"]))
    return row["has_name"], characters, min(len(text), 1000), opposites, *checksums


def _traits(analyses: Path) -> Iterator[list[np.ndarray]]:
    fields = "has_name", "characters", "length", "opposites", "sound", "numbers", "word", "category"
    for table in read_batches(analyses):
        for batch in table.to_batches(8192):
            traits = np.zeros(len(batch), TRAITS)
            for field, values in zip(fields, zip(*map(_analysed, batch.to_pylist()), strict=True), strict=True):
                traits[field] = values
            yield [traits]


def _add_sightings(traits: np.ndarray, sightings: Path) -> None:
    """The sums are of whole numbers, so their order does not matter."""
    for batch in read_batches(sightings):
        phrase, role, words, is_name, before, after, *_ = (column.to_numpy() for column in batch.columns)
        for field, values in (("sightings", 1), ("words", words), ("name_share", is_name)):
            np.add.at(traits[field], phrase, values)
        np.maximum.at(traits["role"], phrase, role)
        for side, kinds in enumerate((before, after)):
            np.add.at(traits["neighbours"], (phrase, side, kinds), 1)
    for field in ("words", "name_share"):
        traits[field] /= traits["sightings"]


def write_evidence(folder: Path, pairs: Path, headwords: Path, table: Path, engine: Engine) -> Counts:
    sizes = {"tables": 1, "phrases": 0, "pivots": 0}
    if count_rows(headwords / ROWS):
        tables = {"pairs": pairs / ROWS, "headwords": headwords / ROWS, "phrase_table": table / ROWS}
        engine.query("SELECT * FROM phrase_table WHERE ja IN (SELECT ja FROM headwords)", tables, folder / ROWS)
        lists = write_pivot_lists(folder, [folder], engine)
        sizes |= {"phrases": lists.phrases, "pivots": lists.pivots}
        tables |= {name: folder / name for name in ("ja_ids", "en_ids")}
        engine.query(_SIGHTINGS, tables, folder / "sightings")
        for name, sql in _QUERIES.items():
            engine.query(sql, tables | {"sightings": folder / "sightings"}, folder / name)
        store_lists(folder / "occurrences", ["sentences"], lists.phrases)
        store_lists(folder / "links", ["sightings", "is_ordinary"], lists.phrases)
        store_lists(folder / "contexts", ["ids", "counts", "uses"], lists.phrases)
        store_arrays(folder, ["traits"], _traits(folder / "analyses"))
        _add_sightings(np.memmap(folder / "traits", TRAITS), folder / "sightings")
        for scratch in list(folder.rglob("*.parquet")):
            remove(scratch)
    (folder / _SIZES).write_text(json.dumps(sizes))
    return {"headwords": sizes["phrases"], "pivots": sizes["pivots"]}


@dataclass(frozen=True)
class Evidence:
    """What `write_evidence` left in a stage."""

    lists: PivotLists

    @classmethod
    def of(cls, stage: Path) -> "Evidence":
        return cls(PivotLists(stage, **json.loads((stage / _SIZES).read_text())))

    def traits(self) -> np.ndarray:
        return self.lists.mapped("traits", TRAITS)

    def occurrences(self) -> Ragged:
        """The sentences in which each headword has a translation, in order."""
        mapped = self.lists.mapped
        return Ragged(mapped("occurrences/sentences", np.int32), mapped("occurrences/starts", np.int64))

    def contexts(self) -> tuple[Ragged, np.ndarray, np.ndarray]:
        """The content words seen before and after each headword; beside each, its count there and its count in all."""
        ids, counts, uses = (self.lists.mapped(f"contexts/{name}", np.int32) for name in ("ids", "counts", "uses"))
        return Ragged(ids, self.lists.mapped("contexts/starts", np.int64)), counts, uses

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Beside each entry of `PivotTables.pivots`: its sightings, and whether the pivot is ordinary English."""
        return self.lists.mapped("links/sightings", np.int32), self.lists.mapped("links/is_ordinary", np.int8)
