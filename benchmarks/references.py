"""The two halves of the paraphrase references."""

import hashlib

from benchmarks.measure import DATA
from taiyaku.paraphrase.evaluation.recall import Reference, read_references


def reference_half(tuning: bool) -> list[Reference]:
    """They are split by query. Settings are chosen on the `tuning` half, and figures reported on the other."""
    references = read_references(DATA / "paraphrase-references.tsv")
    return [row for row in references if (hashlib.sha256(row.query.encode()).digest()[0] % 2 == 0) == tuning]
