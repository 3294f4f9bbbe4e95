"""The two halves of the paraphrase references, and of the similarity ratings.

Both are split by their first phrase. Settings are chosen on the `tuning` half, and figures reported
on the other.
"""

import hashlib

from scripts.corpora import DATA
from taiyaku.paraphrase.evaluation.recall import Reference, read_references

REFERENCES = DATA / "paraphrase-references.tsv"


def is_tuning(phrase: str) -> bool:
    return hashlib.sha256(phrase.encode()).digest()[0] % 2 == 0


def reference_half(tuning: bool) -> list[Reference]:
    return [row for row in read_references(REFERENCES) if is_tuning(row.query) == tuning]


def rating_half(tuning: bool) -> list[tuple[str, str, float]]:
    """Two phrases, and the mean of ten people's ratings of their similarity, from 0 to 10."""
    lines = (DATA / "similarity-ratings.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return [(a, b, float(mean)) for a, b, mean, _ in rows if is_tuning(a) == tuning]
