"""How many rows of `zero-pronouns` are right, by the model-made labels of pronoun_labels.tsv.

A row is right if the pronoun's referent is an argument of that predicate, and the Japanese leaves
it out there.
"""

import csv
from pathlib import Path

from benchmarks.measure import DATA
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.pronouns.cues import LEAST_CONFIDENCE
from taiyaku.bitext.pronouns.finding import ZeroPronoun
from taiyaku.bitext.pronouns.search import PronounSearch
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped


def labelled(use: str) -> list[tuple[str, ZeroPronoun, bool]]:
    with Path(__file__).with_name("pronoun_labels.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["use"] == use]
    found = []
    for name in sorted({row["corpus"] for row in rows}):
        right = {
            (int(r["line"]), int(r["pronoun_index"])): r["right"] == "1"
            for r in rows
            if r["corpus"] == name
        }
        lines = {line for line, _ in right}
        search = PronounSearch(
            ParallelCorpus(DATA / name), AlignerSettings(), lambda p, own=lines: p.line in own
        )
        for zero in search.in_order(Skipped(name)):
            if (key := (zero.line, zero.pronoun_index)) in right:
                found.append((name, zero, right[key]))
    return found


def main() -> None:
    rows = [row for row in labelled("check") if row[1].confidence >= LEAST_CONFIDENCE]
    for name in (*sorted({row[0] for row in rows}), "all"):
        verdicts = [right for corpus, _, right in rows if name in (corpus, "all")]
        print(f"{name}: {sum(verdicts)} of {len(verdicts)} right")


if __name__ == "__main__":
    main()
