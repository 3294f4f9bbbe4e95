"""From extracted phrase pairs to a phrase table of relative frequencies."""

from pathlib import Path

from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows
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


def write_table(folder: Path, pairs: Path, smoothing: int, endings: bool, engine: Engine) -> Counts:
    """Each pivot's total is raised by `smoothing`, so that one seen once or twice proves little."""
    engine.query(_COUNTED, {"pairs": pairs / ROWS}, folder / "counted")
    engine.query(_FREQUENCIES.format(smoothing=smoothing), {"counted": folder / "counted"}, folder / ROWS)
    remove(folder / "counted")
    if endings:
        engine.query(_COMMONEST_ENDINGS, {"pairs": pairs / ROWS}, folder / ENDINGS)
    return {"distinct phrase pairs": count_rows(folder / ROWS)}
