"""All that the corpus and the analysers say of each headword, in files that every task maps into
memory.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.numerals import numerals
from taiyaku.language.word_kinds import WordClass
from taiyaku.paraphrase.pivoting.contrasts import contrasting_kanji
from taiyaku.paraphrase.pivoting.pivot_lists import (
    PivotLists,
    store_arrays,
    store_lists,
    write_pivot_lists,
)
from taiyaku.paraphrase.pivoting.senses import write_senses
from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows, read_batches
from taiyaku.phrases.word_list import SENSES, checksum
from taiyaku.storage.atomic import remove

_SIZES = "sizes.json"
CHARACTERS = 8
_OPPOSITES = 4
TRAITS = np.dtype(
    [
        ("sightings", np.float32),
        ("glosses", np.float32),
        ("is_unseen", np.bool_),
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
"""Text is stored as a checksum, which is 0 for none. `characters` are the first of the phrase
without its ending.

`glosses` are its entries in the word list. A word that only the list has `is_unseen`, and counts as
seen once.
"""

_ENDING = re.compile("(?<=..)(?:する|な|に)$")
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_SIGHTINGS = """
SELECT ja_id, role, words, is_name, before, after, word_before, word_after, sentence
FROM pairs JOIN (SELECT spelling, ja FROM headwords) USING (spelling) JOIN ja_ids USING (ja)
"""
_QUERIES = {
    "occurrences": """
        SELECT DISTINCT ja_id, CAST(sentence AS INT) AS sentence FROM sightings WHERE sentence >= 0 ORDER BY 1, 2""",
    "contexts": """
        WITH contexts AS (
            SELECT ja_id, 2 * word_before AS context FROM sightings WHERE word_before >= 0
            UNION ALL SELECT ja_id, 2 * word_after + 1 FROM sightings WHERE word_after >= 0
        )
        SELECT ja_id, CAST(context AS INT) AS context, CAST(n AS INT) AS n, CAST(uses AS INT) AS uses
        FROM (SELECT ja_id, context, count(*) AS n FROM contexts GROUP BY ja_id, context)
        JOIN (SELECT context, count(*) AS uses FROM contexts GROUP BY context) USING (context) ORDER BY 1, 2""",
    "links": """
        SELECT ja_id, CAST(sightings AS INT) AS sightings, CAST(is_ordinary AS TINYINT) AS is_ordinary,
               CAST(is_listed AS TINYINT) AS is_listed
        FROM phrase_table JOIN ja_ids USING (ja) JOIN en_ids USING (en) ORDER BY ja_id, en_id""",
    "analyses": """
        SELECT ja, has_name, sound, numbers, word, opposites, category
        FROM headwords JOIN ja_ids USING (ja) WHERE spelling = ja ORDER BY ja_id""",
}


class Sources(NamedTuple):
    """What a build had, which changes how far its counts can be trusted."""

    neural_links: bool
    word_list: bool


class Links(NamedTuple):
    """Beside each entry of `PivotTables.pivots`.

    A pivot `is_ordinary` English, and `is_listed` as a gloss.
    """

    sightings: np.ndarray
    is_ordinary: np.ndarray
    is_listed: np.ndarray


def _analysed(row: dict[str, Any]) -> tuple:
    text = _ENDING.sub("", unicodedata.normalize("NFKC", row["ja"]))
    numbers = row["numbers"] or numerals(text).translate(_DIGITS)
    opposites = [*map(checksum, row["opposites"].split()), *[0] * _OPPOSITES][:_OPPOSITES]
    characters = list(map(ord, text[:CHARACTERS].ljust(CHARACTERS, "\0")))
    checksums = map(checksum, (row["sound"], numbers, row["word"], row["category"]))
    return row["has_name"], characters, min(len(text), 1000), opposites, *checksums


def _traits(analyses: Path) -> Iterator[list[np.ndarray]]:
    fields = "has_name", "characters", "length", "opposites", "sound", "numbers", "word", "category"
    for table in read_batches(analyses):
        for batch in table.to_batches(8192):
            traits = np.zeros(len(batch), TRAITS)
            for field, values in zip(
                fields, zip(*map(_analysed, batch.to_pylist()), strict=True), strict=True
            ):
                traits[field] = values
            yield [traits]


def _add_sightings(traits: np.ndarray, sightings: Path, links: Path) -> None:
    """The sums are of whole numbers, so their order does not matter."""
    rows = np.zeros(len(traits), np.int64)
    for batch in read_batches(sightings):
        phrase, role, words, is_name, before, after, *_, sentence = (
            column.to_numpy() for column in batch.columns
        )
        np.add.at(rows, phrase, 1)
        for field, values in (
            ("sightings", sentence >= 0),
            ("words", words),
            ("name_share", is_name),
        ):
            np.add.at(traits[field], phrase, values)
        np.maximum.at(traits["role"], phrase, role)
        for side, kinds in enumerate((before, after)):
            np.add.at(traits["neighbours"], (phrase, side, kinds), sentence >= 0)
    for batch in read_batches(links):
        np.add.at(traits["glosses"], batch["ja_id"].to_numpy(), batch["is_listed"].to_numpy())
    for field in ("words", "name_share"):
        traits[field] /= rows
    traits["is_unseen"] = traits["sightings"] == 0
    traits["sightings"] += traits["is_unseen"]


def write_evidence(
    folder: Path,
    pairs: Path,
    headwords: Path,
    table: Path,
    glosses: Path | None,
    sources: Sources,
    engine: Engine,
) -> Counts:
    sizes = {"tables": 1, "phrases": 0, "pivots": 0}
    if count_rows(headwords / ROWS):
        tables = {
            "pairs": pairs / ROWS,
            "headwords": headwords / ROWS,
            "phrase_table": table / ROWS,
        }
        engine.query(
            "SELECT * FROM phrase_table WHERE ja IN (SELECT ja FROM headwords)",
            tables,
            folder / ROWS,
        )
        lists = write_pivot_lists(folder, [folder], engine)
        sizes |= {"phrases": lists.phrases, "pivots": lists.pivots}
        tables |= {name: folder / name for name in ("ja_ids", "en_ids")}
        engine.query(_SIGHTINGS, tables, folder / "sightings")
        for name, sql in _QUERIES.items():
            engine.query(sql, tables | {"sightings": folder / "sightings"}, folder / name)
        store_lists(folder / "occurrences", ["sentences"], lists.phrases)
        store_lists(folder / "links", list(Links._fields), lists.phrases)
        store_lists(folder / "contexts", ["ids", "counts", "uses"], lists.phrases)
        write_senses(lists, tables | ({"senses": glosses / SENSES} if glosses else {}), engine)
        store_arrays(folder, ["traits"], _traits(folder / "analyses"))
        _add_sightings(np.memmap(folder / "traits", TRAITS), folder / "sightings", folder / "links")
        store_arrays(folder, ["contrasts"], [[contrasting_kanji(lists.mapped("traits", TRAITS))]])
        for scratch in list(folder.rglob("*.parquet")):
            remove(scratch)
    (folder / _SIZES).write_text(json.dumps([sizes, sources]))
    return {"headwords": sizes["phrases"], "pivots": sizes["pivots"]}


@dataclass(frozen=True)
class Evidence:
    """What `write_evidence` left in a stage."""

    lists: PivotLists
    sources: Sources

    @classmethod
    def of(cls, stage: Path) -> "Evidence":
        sizes, sources = json.loads((stage / _SIZES).read_text())
        return cls(PivotLists(stage, **sizes), Sources(*sources))

    def traits(self) -> np.ndarray:
        return self.lists.mapped("traits", TRAITS)

    def occurrences(self) -> Ragged:
        """The sentences in which each headword has a translation, in order."""
        mapped = self.lists.mapped
        return Ragged(
            mapped("occurrences/sentences", np.int32), mapped("occurrences/starts", np.int64)
        )

    def contexts(self) -> tuple[Ragged, np.ndarray, np.ndarray]:
        """The content words seen before and after each headword; beside each, its count there and
        its count in all.
        """
        ids, counts, uses = (
            self.lists.mapped(f"contexts/{name}", np.int32) for name in ("ids", "counts", "uses")
        )
        return Ragged(ids, self.lists.mapped("contexts/starts", np.int64)), counts, uses

    def links(self) -> Links:
        kinds = zip(Links._fields, (np.int32, np.int8, np.int8), strict=True)
        return Links(*(self.lists.mapped(f"links/{name}", kind) for name, kind in kinds))
