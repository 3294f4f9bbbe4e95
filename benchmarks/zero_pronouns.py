"""How many rows of `zero-pronouns` are right, by the model-made labels of pronoun_labels.tsv. --fit makes its weights.

A row is right if the pronoun's referent is an argument of that predicate, and the Japanese leaves it out there.
"""

import argparse
import csv
import json
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import DATA
from taiyaku.bitext.pronouns.cues import LEAST_CONFIDENCE, WEIGHTS
from taiyaku.bitext.pronouns.finding import ZeroPronoun, search
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped


def labelled(use: str) -> list[tuple[str, ZeroPronoun, bool]]:
    with Path(__file__).with_name("pronoun_labels.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["use"] == use]
    found = []
    for name in sorted({row["corpus"] for row in rows}):
        right = {(int(r["line"]), int(r["pronoun_index"])): r["right"] == "1" for r in rows if r["corpus"] == name}
        lines = {line for line, _ in right}
        for zero in search(ParallelCorpus(DATA / name), Skipped(name), wanted=lambda p, own=lines: p.line in own):
            if (key := (zero.line, zero.pronoun_index)) in right:
                found.append((name, zero, right[key]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    if parser.parse_args().fit:
        rows, table = labelled("fit"), DictVectorizer(sparse=False)
        values = table.fit_transform([dict.fromkeys(zero.cues, 1) for _, zero, _ in rows])
        weights = LogisticRegression(fit_intercept=False).fit(values, [right for *_, right in rows]).coef_[0]
        named = dict(zip(table.feature_names_, weights.round(3).tolist(), strict=True))
        WEIGHTS.write_text(json.dumps(named, indent=1) + "\n", encoding="utf-8")
    rows = [row for row in labelled("check") if row[1].confidence >= LEAST_CONFIDENCE]
    for name in (*sorted({row[0] for row in rows}), "all"):
        verdicts = [right for corpus, _, right in rows if name in (corpus, "all")]
        print(f"{name}: {sum(verdicts)} of {len(verdicts)} right")


if __name__ == "__main__":
    main()
