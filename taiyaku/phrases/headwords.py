"""The spellings of one word under one headword, which is the commonest of them."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.language.lemmas import lexeme_of
from taiyaku.language.meanings import Meaning, meaning_of
from taiyaku.language.sounds import folded
from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows, parts, write_part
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
SELECT *, first_value(spelling) OVER (PARTITION BY normalised ORDER BY sightings DESC, spelling) AS ja FROM analyses
"""


@dataclass(frozen=True)
class _Analysis:
    """A task for each row group of the spellings."""

    spellings: Path
    output: Path

    def groups(self) -> list[tuple[pq.ParquetFile, int]]:
        return [
            (part, group) for part in parts(self.spellings) for group in range(part.num_row_groups)
        ]

    def __call__(self, number: int) -> None:
        part, group = self.groups()[number]
        rows = []
        for spelling, sightings in zip(
            *part.read_row_group(group, use_threads=False).to_pydict().values(), strict=True
        ):
            lexeme = lexeme_of(spelling)
            word, opposites, category = (
                meaning_of(lexeme.normalised)
                if len(spelling) <= _LONGEST_SINGLE_WORD
                else Meaning()
            )
            analysis = lexeme.normalised, folded(lexeme.reading), lexeme.numbers, lexeme.has_name
            rows.append((spelling, *analysis, word, " ".join(opposites), category, sightings))
        columns = list(zip(*rows, strict=True)) or [[]] * len(_ANALYSES)
        write_part(pa.table(columns, schema=_ANALYSES), self.output, number)


def write_headwords(folder: Path, pairs: Path, engine: Engine) -> Counts:
    """A row for each spelling, with its analysis and its headword `ja`."""
    engine.query(_SPELLINGS, {"pairs": pairs / ROWS}, folder / "spellings")
    task = _Analysis(folder / "spellings", folder / "analyses")
    write_part(_ANALYSES.empty_table(), task.output, len(task.groups()))
    engine.map("Analysing", task, len(task.groups()), in_python=True)
    engine.query(_HEADWORDS, {"analyses": task.output}, folder / ROWS)
    remove(task.spellings)
    remove(task.output)
    return {"spellings": count_rows(folder / ROWS)}
