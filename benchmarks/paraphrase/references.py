"""The two halves of the paraphrase references, and of the similarity ratings.

Both are split by their first phrase. Settings are chosen on the `tuning` half, and figures reported
on the other.
"""

import hashlib
from typing import NamedTuple

from benchmarks.measure import DATA
from taiyaku.paraphrase.evaluation.recall import Reference, read_references


class Rating(NamedTuple):
    """The mean of ten people's ratings of two phrases' similarity, from 0 to 10."""

    first: str
    second: str
    mean: float


def is_tuning(phrase: str) -> bool:
    return hashlib.sha256(phrase.encode()).digest()[0] % 2 == 0


def reference_half(tuning: bool) -> list[Reference]:
    return [
        row
        for row in read_references(DATA / "paraphrase-references.tsv")
        if is_tuning(row.query) == tuning
    ]


def rating_half(tuning: bool) -> list[Rating]:
    rows = (
        line.split("\t")
        for line in (DATA / "similarity-ratings.tsv").read_text(encoding="utf-8").splitlines()
    )
    return [
        Rating(first, second, float(mean))
        for first, second, mean, _ in rows
        if is_tuning(first) == tuning
    ]
