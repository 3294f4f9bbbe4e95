"""From extracted phrase pairs to a phrase table of relative frequencies."""

from pathlib import Path

from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows
from taiyaku.storage.atomic import remove

EXAMPLE_SENTENCE = 2**40
"""An `example` is a penalty times this, plus the number of a sentence.

So the lowest is the best.
"""

GLOSS_VOTES = 4
"""A gloss of a word list counts as much as two sightings that both aligners agree on."""
SYNSET_VOTES = 1
"""A synset's English is less sure for any one of its Japanese words."""
_COUNTED = "SELECT ja, en, CAST(sum(count) AS BIGINT) AS count FROM pairs GROUP BY ja, en"
_COUNTED_BY_HEADWORD = f"""
SELECT ja, en, CAST(sum(votes * (1 - is_listed)) + max(votes * is_listed) AS BIGINT) AS count,
       CAST(sum(1 - is_listed) AS BIGINT) AS sightings, max(is_ordinary) AS is_ordinary,
       CAST(max(votes * is_listed) = {GLOSS_VOTES} AS INT) AS is_listed,
       min((unfitness + CASE WHEN spelling = ja THEN 0 ELSE 1000 END) * {EXAMPLE_SENTENCE} + sentence) AS example
FROM (
    SELECT pairs.*, coalesce(ja, pairs.spelling) AS ja, CAST(sentence < 0 AS INT) AS is_listed
    FROM pairs LEFT JOIN headwords ON pairs.spelling = headwords.spelling
) GROUP BY ja, en
"""
_FREQUENCIES = """
WITH by_ja AS (SELECT ja, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY ja),
     by_en AS (SELECT en, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY en)
SELECT counted.*, count / by_ja.total AS en_given_ja, count / (by_en.total + {smoothing}) AS ja_given_en
FROM counted JOIN by_ja ON counted.ja = by_ja.ja JOIN by_en ON counted.en = by_en.en
"""


def _frequencies(folder: Path, smoothing: int, engine: Engine) -> Counts:
    engine.query(
        _FREQUENCIES.format(smoothing=smoothing), {"counted": folder / "counted"}, folder / ROWS
    )
    remove(folder / "counted")
    return {"distinct phrase pairs": count_rows(folder / ROWS)}


def write_table(folder: Path, pairs: Path, engine: Engine) -> Counts:
    """p(en|ja) and p(ja|en) of phrases as they are written."""
    engine.query(_COUNTED, {"pairs": pairs / ROWS}, folder / "counted")
    return _frequencies(folder, 0, engine)


def write_headword_table(
    folder: Path, pairs: Path, headwords: Path, smoothing: int, engine: Engine
) -> Counts:
    """The same of headwords.

    Each pivot's total is raised by `smoothing`, so that a rare one proves little.
    """
    engine.query(
        _COUNTED_BY_HEADWORD,
        {"pairs": pairs / ROWS, "headwords": headwords / ROWS},
        folder / "counted",
    )
    return _frequencies(folder, smoothing, engine)
