"""From sentences to a phrase table: running the extraction, and taking relative frequencies."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from taiyaku.paraphrase.engine import ROWS, Engine, count_rows
from taiyaku.paraphrase.sentences import count_tasks
from taiyaku.paraphrase.stages import Counts
from taiyaku.storage.atomic import remove

ENDINGS = "endings"

_COUNTED = "SELECT ja, en, CAST(sum(count) AS BIGINT) AS count FROM pairs GROUP BY ja, en"
_FREQUENCIES = """
WITH by_ja AS (SELECT ja, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY ja),
     by_en AS (SELECT en, CAST(sum(count) AS BIGINT) AS total FROM counted GROUP BY en)
SELECT ja, en, count, count / by_ja.total AS en_given_ja, count / (by_en.total + {smoothing}) AS ja_given_en
FROM counted JOIN by_ja USING (ja) JOIN by_en USING (en)
"""
# The count is in the high bits and the ending in the low ones, so the maximum is the commonest ending.
_COMMONEST_ENDINGS = """
SELECT ja, CAST(max(count * 16 + ending) % 16 AS TINYINT) AS ending
FROM (SELECT ja, ending, CAST(sum(count) AS BIGINT) AS count FROM pairs GROUP BY ja, ending) GROUP BY ja ORDER BY ja
"""


def write_pairs(folder: Path, sentences: Path, extraction: Callable, engine: Engine) -> Counts:
    """`extraction` makes the task, given its `output`."""
    totals: Counter[str] = Counter()
    for counts in engine.map("Extracting", extraction(output=folder / ROWS), count_tasks(sentences)):
        totals.update(counts)
    return dict(totals)


def write_table(folder: Path, pairs: Path, smoothing: int, endings: bool, engine: Engine) -> Counts:
    """Each pivot's total is raised by `smoothing`, so that one seen once or twice proves little."""
    engine.query(_COUNTED, {"pairs": pairs / ROWS}, folder / "counted")
    engine.query(_FREQUENCIES.format(smoothing=smoothing), {"counted": folder / "counted"}, folder / ROWS)
    remove(folder / "counted")
    if endings:
        engine.query(_COMMONEST_ENDINGS, {"pairs": pairs / ROWS}, folder / ENDINGS)
    return {"distinct phrase pairs": count_rows(folder / ROWS)}
