"""All that is known of each headword, in files that every task maps into memory."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from taiyaku.language.numerals import numerals
from taiyaku.language.word_kinds import WordClass
from taiyaku.paraphrase.pivoting.contrasts import contrasting_kanji
from taiyaku.paraphrase.pivoting.pivot_lists import (
    PivotLists,
    mapped,
    store,
    store_lists,
    write_pivot_lists,
)
from taiyaku.paraphrase.pivoting.senses import write_senses
from taiyaku.phrases.engine import Counts, Engine, Queries, parts, read_batches
from taiyaku.phrases.word_list import checksum
from taiyaku.storage.atomic import remove

_CHARACTERS = 8
_OPPOSITES = 4
_ANALYSED = ["sound", "numbers", "word", "category"]
_COUNTED = ["sightings", "glosses", "name_share", "role"]
TRAITS = np.dtype(
    [
        *((name, np.uint32) for name in _ANALYSED),
        ("opposites", np.uint32, _OPPOSITES),
        ("characters", np.int32, _CHARACTERS),
        ("length", np.int16),
        ("has_name", np.bool_),
        *((name, np.float32) for name in _COUNTED),
        ("is_unseen", np.bool_),
        ("neighbours", np.float32, (2, len(WordClass))),
    ]
)
"""Text is stored as a checksum, which is 0 for none.

`characters` are the first of the phrase without its ending, and `glosses` count its entries in the
word lists. A word that only a list has `is_unseen`, and counts as seen once.
"""
_NOTHING_COUNTED = (0,) * 6

_ENDING = re.compile("(?<=..)(?:する|な|に)$")
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_ANALYSED_PHRASES = "SELECT * FROM phrase_table WHERE ja IN (SELECT ja FROM headwords)"
_ANALYSES = """
SELECT ja, sound, numbers, word, category, opposites, has_name
FROM headwords JOIN ja_ids USING (ja) WHERE spelling = ja ORDER BY ja_id
"""
_SIGHTINGS = """
SELECT ja_id, role, is_name, before, after, sentence, word_before, word_after
FROM pairs JOIN (SELECT spelling, ja FROM headwords) USING (spelling) JOIN ja_ids USING (ja)
"""
_LISTS = {
    "occurrences": """
        SELECT DISTINCT ja_id, CAST(sentence AS INT) AS sentences
        FROM sightings WHERE sentence >= 0 ORDER BY 1, 2""",
    "contexts": """
        WITH contexts AS (
            SELECT ja_id, 2 * word_before AS context FROM sightings WHERE word_before >= 0
            UNION ALL SELECT ja_id, 2 * word_after + 1 FROM sightings WHERE word_after >= 0
        )
        SELECT ja_id, CAST(context AS INT) AS ids, CAST(n AS INT) AS counts,
               CAST(uses AS INT) AS uses
        FROM (SELECT ja_id, context, count(*) AS n FROM contexts GROUP BY ja_id, context)
        JOIN (SELECT context, count(*) AS uses FROM contexts GROUP BY context) USING (context)
        ORDER BY 1, 2""",
    "links": """
        SELECT ja_id, CAST(sightings AS INT) AS sightings, CAST(is_listed AS TINYINT) AS is_listed
        FROM phrase_table JOIN ja_ids USING (ja) JOIN en_ids USING (en) ORDER BY ja_id, en_id""",
}


def _analysed(
    ja: str, sound: str, numbers: str, word: str, category: str, opposites: str, has_name: bool
) -> tuple:
    text = _ENDING.sub("", unicodedata.normalize("NFKC", ja))
    return (
        *map(checksum, (sound, numbers or numerals(text).translate(_DIGITS), word, category)),
        [*map(checksum, opposites.split()), *[0] * _OPPOSITES][:_OPPOSITES],
        list(map(ord, text[:_CHARACTERS].ljust(_CHARACTERS, "\0"))),
        min(len(text), 1000),
        has_name,
        *_NOTHING_COUNTED,
    )


def _add_sightings(traits: np.ndarray, sightings: Path) -> None:
    """The sums are of whole numbers, so their order does not matter."""
    rows = np.zeros(len(traits), np.int64)
    for batch in read_batches(sightings):
        phrase, role, is_name, before, after, sentence = map(np.asarray, batch.columns[:6])
        np.add.at(rows, phrase, 1)
        np.add.at(traits["sightings"], phrase, sentence >= 0)
        np.add.at(traits["name_share"], phrase, is_name)
        np.maximum.at(traits["role"], phrase, role)
        for side, kinds in enumerate((before, after)):
            np.add.at(traits["neighbours"][:, side], (phrase, kinds), sentence >= 0)
    traits["name_share"] /= rows
    traits["is_unseen"] = traits["sightings"] == 0
    traits["sightings"] += traits["is_unseen"]


def _write_traits(folder: Path, queries: Queries) -> None:
    for part in parts(queries.run("analyses", _ANALYSES)):
        for batch in part.iter_batches(8192, use_threads=False):
            rows = list(map(_analysed, *batch.to_pydict().values()))
            store(folder, traits=np.array(rows, TRAITS).view(np.uint8))
    traits = np.memmap(folder / "traits.uint8", TRAITS)
    _add_sightings(traits, queries.table("sightings"))
    links = mapped(folder.with_name("links"))
    traits["glosses"] = np.add.reduceat(links["is_listed"], links["starts"][:-1])
    store(folder, contrasts=contrasting_kanji(traits))


def write_evidence(
    folder: Path,
    pairs: Path,
    headwords: Path,
    table: Path,
    glosses: Path | None,
    has_neural_links: bool,
    engine: Engine,
) -> Counts:
    queries = Queries(engine, folder / "work", pairs=pairs, headwords=headwords, phrase_table=table)
    queries.run("analysed_phrases", _ANALYSED_PHRASES)
    phrases = write_pivot_lists(folder, queries, "analysed_phrases")
    queries.run("sightings", _SIGHTINGS)
    for name, sql in _LISTS.items():
        store_lists(folder / name, queries.run(name, sql), phrases)
    write_senses(folder / "senses", glosses, phrases, queries)
    store(folder / "sources", flags=np.array([has_neural_links, glosses is not None]))
    if phrases:
        _write_traits(folder / "words", queries)
    remove(queries.folder)
    return {"headwords": phrases, "pivots": len(PivotLists(folder).en)}


class Evidence(PivotLists):
    """What `write_evidence` left in a stage.

    Attributes:
        contrasts: The pairs of kanji that tell antonyms apart.
        occurrences: The `sentences` in which each headword has a translation, in order.
        contexts: The `ids` of the content words that were seen before and after each headword,
            with their `counts` there and their `uses` in all.
        links: Beside each of `data.pivots`, its `sightings`, and whether it `is_listed` as a gloss.
    """

    def __init__(self, stage: Path) -> None:
        super().__init__(stage)
        words = mapped(stage / "words")
        self.traits = words["traits"].view(TRAITS)
        self.contrasts = words["contrasts"]
        self.occurrences = mapped(stage / "occurrences")
        self.contexts = mapped(stage / "contexts")
        self.links = mapped(stage / "links")
        self.senses = mapped(stage / "senses")
        # What a build had changes how far its counts can be trusted.
        self.has_neural_links, self.has_word_list = mapped(stage / "sources")["flags"]
