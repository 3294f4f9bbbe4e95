"""From extracted phrase pairs to a phrase table of relative frequencies."""

from pathlib import Path

from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows
from taiyaku.storage.atomic import remove

EXAMPLE_SENTENCE = 2**40
"""An `example` is a penalty times this, plus a sentence's number. So the lowest is the best."""

GLOSS_VOTES = 4
"""A gloss of a word list counts as much as two sightings that both aligners agree on."""
SYNSET_VOTES = 1
"""A synset's English is less sure for any one of its Japanese words."""
_COUNTED = "SELECT ja, en, CAST(sum(count) AS BIGINT) AS count FROM pairs GROUP BY ja, en"
_COUNTED_BY_HEADWORD = f"""
SELECT ja, en, CAST(sum(votes * (1 - is_listed)) + max(votes * is_listed) AS BIGINT) AS count,
       CAST(sum(1 - is_listed) AS BIGINT) AS sightings,
       CAST(max(votes * is_listed) = {GLOSS_VOTES} AS INT) AS is_listed,
       min((unfitness + CASE WHEN spelling = ja THEN 0 ELSE 1000 END) * {EXAMPLE_SENTENCE}
           + sentence) AS example
FROM (
    SELECT pairs.*, coalesce(ja, pairs.spelling) AS ja, CAST(sentence < 0 AS INT) AS is_listed
    FROM pairs LEFT JOIN headwords ON pairs.spelling = headwords.spelling
) GROUP BY ja, en
"""
_FREQUENCIES = """
WITH by_ja AS (SELECT ja, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY ja),
     by_en AS (SELECT en, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY en)
SELECT counted.*, count / by_ja.total AS en_given_ja,
       count / (by_en.total + {smoothing}) AS ja_given_en
FROM counted JOIN by_ja ON counted.ja = by_ja.ja JOIN by_en ON counted.en = by_en.en
"""


def write_table(
    folder: Path, pairs: Path, headwords: Path | None, smoothing: int, engine: Engine
) -> Counts:
    """p(en|ja) and p(ja|en) of `headwords`, or else of phrases as they are written.

    Each pivot's total is raised by `smoothing`, so that a rare one proves little.
    """
    tables = {"pairs": pairs / ROWS} | ({"headwords": headwords / ROWS} if headwords else {})
    counted = folder / "counted"
    engine.query(_COUNTED_BY_HEADWORD if headwords else _COUNTED, tables, counted)
    engine.query(_FREQUENCIES.format(smoothing=smoothing), {"counted": counted}, folder / ROWS)
    remove(counted)
    return {"distinct phrase pairs": count_rows(folder / ROWS)}
