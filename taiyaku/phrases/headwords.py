"""The spellings of one word under one headword, which is the commonest of them."""

from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.language.lemmas import lexeme_of
from taiyaku.language.meanings import Meaning, meaning_of
from taiyaku.language.sounds import folded
from taiyaku.phrases.engine import (
    ROWS,
    Counts,
    Engine,
    Queries,
    count_rows,
    parts,
    table_of,
    write_part,
)
from taiyaku.storage.atomic import remove

_LONGEST_SINGLE_WORD = 8
_ANALYSES = pa.schema(
    {
        **dict.fromkeys(("spelling", "normalised", "sound", "numbers"), pa.string()),
        "has_name": pa.bool_(),
        **dict.fromkeys(("word", "opposites", "category"), pa.string()),
        "sightings": pa.int64(),
    }
)
# Most phrases are seen once, with a pivot that nothing else has. They can have no paraphrase, and
# are not analysed.
_SPELLINGS = """
SELECT spelling, count(*) FILTER (WHERE sentence >= 0) AS sightings
FROM pairs JOIN (SELECT en, count(*) AS uses FROM pairs GROUP BY en) USING (en)
GROUP BY spelling HAVING sum(uses) > 1
"""
_HEADWORDS = """
SELECT *, first_value(spelling) OVER (PARTITION BY normalised ORDER BY sightings DESC, spelling)
          AS ja FROM analyses
"""


def _row_groups(table: Path) -> list[tuple[pq.ParquetFile, int]]:
    return [(part, group) for part in parts(table) for group in range(part.num_row_groups)]


def _analysis(spelling: str, sightings: int) -> tuple:
    lexeme = lexeme_of(spelling)
    meaning = meaning_of(lexeme.normalised) if len(spelling) <= _LONGEST_SINGLE_WORD else Meaning()
    form = lexeme.normalised, folded(lexeme.reading), lexeme.numbers, lexeme.has_name
    return spelling, *form, meaning.word, " ".join(meaning.opposites), meaning.category, sightings


def _analyse(spellings: Path, output: Path, number: int) -> None:
    part, group = _row_groups(spellings)[number]
    columns = part.read_row_group(group, use_threads=False).to_pydict().values()
    write_part(table_of(list(map(_analysis, *columns)), _ANALYSES), output, number)


def write_headwords(folder: Path, pairs: Path, engine: Engine) -> Counts:
    """A row for each spelling, with its analysis and its headword `ja`."""
    queries = Queries(engine, folder / "work", pairs=pairs)
    spellings = queries.run("spellings", _SPELLINGS)
    analyses = queries.table("analyses")
    tasks = len(_row_groups(spellings))
    write_part(_ANALYSES.empty_table(), analyses, tasks)
    engine.map("Analysing", partial(_analyse, spellings, analyses), tasks, in_python=True)
    queries.run(ROWS, _HEADWORDS).rename(folder / ROWS)
    remove(queries.folder)
    return {"spellings": count_rows(folder / ROWS)}
