"""A glossary of kyoto-wikipedia against the Kyoto lexicon's terms that occur in five pairs or more.

Without `--glossary`, `glossary --no-neural` is run and timed first.
"""

import argparse
import csv
import resource
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.bitext.lexicon import count_pairs, lexicon_half, plain
from benchmarks.measure import DATA, TAIYAKU, run
from taiyaku.corpora.parallel.corpus import ParallelCorpus

CORPUS = DATA / "kyoto-wikipedia.tsv.xz"
LEAST_PAIRS = 5


def first_translations(path: Path) -> dict[str, tuple[str, float]]:
    first: dict[str, tuple[str, float]] = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            first.setdefault(row["ja"], (row["en"], float(row["score"])))
    return first


def report(path: Path, tuning: bool) -> None:
    lexicon = lexicon_half(tuning)
    first = first_translations(path)
    counts = count_pairs(lexicon, (pair.ja for pair in ParallelCorpus(CORPUS)))
    terms = [term for term, count in counts.items() if count >= LEAST_PAIRS]
    found = [
        (first[term][1], plain(first[term][0]) in lexicon[term]) for term in terms if term in first
    ]
    print(
        f"{len(first):,} terms. Of the lexicon's {len(terms):,}, {len(found) / len(terms):.3f} are listed."
    )
    print(f"{fmean(right for _, right in found):.3f} of their first translations are right.")
    for low, high in pairwise((0, 0.25, 0.5, 0.75, 1.01)):
        if own := [right for score, right in found if low <= score < high]:
            print(f"Scores from {low}: {len(own):,} terms, {fmean(own):.3f} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--glossary", type=Path, help="a TSV that `glossary` made from kyoto-wikipedia"
    )
    parser.add_argument(
        "--tuning",
        action="store_true",
        help="use the lexicon's tuning half, and not the held-out one",
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = given.glossary or Path(scratch, "glossary.tsv")
        if not given.glossary:
            cost = run(
                *TAIYAKU, "glossary", CORPUS, "--no-neural", "--threads", 1, "--output", path
            )
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            print(f"{used.ru_utime + used.ru_stime:.0f} CPU seconds, {cost.peak_gb:.1f} GB")
        report(path, given.tuning)


if __name__ == "__main__":
    main()
