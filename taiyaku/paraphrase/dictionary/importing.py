"""EhiMerPPDB's and PPDB:Japanese's files as dictionaries.

They are sorted on disk, so any size works.
"""

import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from taiyaku.corpora.text import read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.entries import (
    PLAIN_SCHEMA,
    as_phrase,
    read_sorted,
    write_entries,
)
from taiyaku.paraphrase.dictionary.export import ESCAPED_BAR
from taiyaku.paraphrase.dictionary.folder import check_not_built, publish
from taiyaku.phrases.engine import parquet_path, table_of, write_part
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.progress import progress
from taiyaku.storage.atomic import holding, scratch_folder
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_LONGEST_PHRASE = 7
_LINES = pa.schema(
    {"phrase": pa.string(), "paraphrase": pa.string(), "score": pa.float64(), "pivots": pa.string()}
)
# Two segmentations of one string are one phrase, which has the higher score.
_BEST = """
SELECT phrase, paraphrase, max(score) AS score, max((score, pivots))[2] AS pivots, false AS variant
FROM lines WHERE phrase <> paraphrase GROUP BY phrase, paraphrase
QUALIFY row_number() OVER (PARTITION BY phrase ORDER BY max(score) DESC, paraphrase) <= {top}
ORDER BY phrase, score DESC, paraphrase
"""


def _row(line: str) -> tuple:
    """PPDB:Japanese has the probabilities of both directions, and counts in place of pivots."""
    fields = (field.replace(ESCAPED_BAR, "|") for field in line.split("|||", 3))
    phrase, paraphrase, figures, *rest = fields
    score, *backward = map(float, figures.split())
    phrase = as_phrase(phrase)
    paraphrase = as_phrase(paraphrase)
    # A sum of probabilities can be rounded to just over 1.
    if not (phrase and paraphrase and 0 <= score < 1.001):
        raise ValueError
    return phrase, paraphrase, min(score, 1), rest[0].strip() if rest and not backward else ""


def _rows(path: Path, encoding: str) -> Iterator[tuple]:
    for number, line in enumerate(progress("Reading", "lines", read_lines(path, encoding)), 1):
        try:
            if line.strip():
                yield _row(line)
        except ValueError:
            raise TaiyakuError(
                f"{path}, line {number}: it is not `phrase ||| paraphrase ||| probability`, "
                "as in EhiMerPPDB and PPDB:Japanese."
            ) from None


def import_file(
    path: Path, output: Path, top: int, memory: int, threads: int, encoding: str
) -> None:
    output = parquet_path(output)
    check_not_built(output, lambda settings: settings.get("recipe") == "imported")
    settings = {"recipe": "imported", "file": path.name, "max_length": _LONGEST_PHRASE, "top": top}
    with holding(output), scratch_folder(output, "import") as work:
        lines = work / "lines"
        for number, block in enumerate(blocks_of(_rows(path, encoding), 500_000)):
            write_part(table_of(block, _LINES), lines, number)
        if not lines.exists():
            raise TaiyakuError(f"{path} is empty.")
        engine = DuckDBEngine(work / "spill", memory, threads)
        engine.query(_BEST.format(top=top), {"lines": lines}, work / "best")
        tables = read_sorted(work / "best", ", ")
        publish(output, lambda made: write_entries(made, PLAIN_SCHEMA, tables), settings)
    log.info("The dictionary is in %s.", output)
