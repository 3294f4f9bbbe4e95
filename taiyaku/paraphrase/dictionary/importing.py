"""EhiMerPPDB's and PPDB:Japanese's files as dictionaries.

They are sorted on disk, so any size works.
"""

import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.text import read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.entries import (
    PLAIN_SCHEMA,
    as_phrase,
    whole_phrases,
    write_entries,
)
from taiyaku.paraphrase.dictionary.export import ESCAPED_BAR
from taiyaku.paraphrase.dictionary.folder import check_dictionary_output, publish
from taiyaku.phrases.engine import parquet_path, read_batches, write_part
from taiyaku.phrases.stages.duckdb_engine import DuckDBEngine
from taiyaku.progress import progress
from taiyaku.storage.atomic import holding, scratch_folder
from taiyaku.storage.manifest import MANIFEST, read_manifest
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_LONGEST_PHRASE = 7
# Two segmentations of one string are one phrase, which has the higher score.
_BEST = """
SELECT phrase, paraphrase, max(score) AS score, max((score, pivots))[2] AS pivots FROM lines
WHERE phrase <> paraphrase GROUP BY phrase, paraphrase
QUALIFY row_number() OVER (PARTITION BY phrase ORDER BY max(score) DESC, paraphrase) <= {top}
ORDER BY phrase, score DESC, paraphrase
"""


def _row(line: str) -> tuple[str, str, float, str]:
    """PPDB:Japanese has the probabilities of both directions, and then counts where EhiMerPPDB has
    pivots.
    """
    phrase, paraphrase, figures, *rest = (
        field.replace(ESCAPED_BAR, "|") for field in line.split("|||", 3)
    )
    score, *backward = map(float, figures.split())
    phrase = as_phrase(phrase)
    paraphrase = as_phrase(paraphrase)
    # A sum of probabilities can be rounded to just over 1.
    if not (phrase and paraphrase and 0 <= score < 1.001):
        raise ValueError
    return phrase, paraphrase, min(score, 1), rest[0].strip() if rest and not backward else ""


def _rows(path: Path, encoding: str) -> Iterator[tuple[str, str, float, str]]:
    for number, line in enumerate(progress("Reading", "lines", read_lines(path, encoding)), 1):
        try:
            if line.strip():
                yield _row(line)
        except ValueError:
            raise TaiyakuError(
                f"{path}, line {number}: it is not `phrase ||| paraphrase ||| probability`, "
                "as in EhiMerPPDB and PPDB:Japanese."
            ) from None


def _entries(rows: pa.Table) -> pa.Table:
    none = pa.scalar([], pa.list_(pa.string()))
    pivots = pc.if_else(
        pc.equal(rows["pivots"], ""), none, pc.split_pattern(rows["pivots"].cast(pa.string()), ", ")
    )
    return pa.table([*rows.columns[:3], pivots, pa.repeat(False, len(rows))], PLAIN_SCHEMA.names)


def import_file(
    path: Path, output: Path, top: int, memory: int, threads: int, encoding: str
) -> None:
    output = parquet_path(output)
    check_dictionary_output(output)
    if (output / MANIFEST).is_file() and read_manifest(output)["settings"].get(
        "recipe"
    ) != "imported":
        raise TaiyakuError(
            f"{output} holds a built dictionary, which would be lost. Give --output another name."
        )
    with holding(output), scratch_folder(output, "import") as work:
        for number, block in enumerate(blocks_of(_rows(path, encoding), 500_000)):
            columns = list(zip(*block, strict=True))
            write_part(
                pa.table(columns, ["phrase", "paraphrase", "score", "pivots"]),
                work / "lines",
                number,
            )
        if not (work / "lines").exists():
            raise TaiyakuError(f"{path} is empty.")
        engine = DuckDBEngine(work / "spill", memory, threads)
        engine.query(_BEST.format(top=top), {"lines": work / "lines"}, work / "best")
        tables = whole_phrases(map(_entries, read_batches(work / "best")))
        settings = {
            "recipe": "imported",
            "file": path.name,
            "max_length": _LONGEST_PHRASE,
            "top": top,
        }
        publish(output, lambda made: write_entries(made, PLAIN_SCHEMA, tables), settings)
    log.info("The dictionary is in %s.", output)
