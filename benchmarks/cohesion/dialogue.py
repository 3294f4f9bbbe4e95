"""How often analysers find who a dropped subject is, in single sentences of BSD's dev, as the mean over two persons.

The labels are model-labelled: dialogue_labels.tsv is to tune on, and dialogue_check.tsv is held out. Their offsets
count the sentence's characters without white space. Each later model is also set against the first, with a 95%
interval from resampling the sentences.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA
from taiyaku import CohesionAnalyzer
from taiyaku.corpora.parallel.corpus import ParallelCorpus


def verdicts(model: str, rows: list[dict[str, str]], texts: list[str]) -> np.ndarray:
    """In 名前が分かる, the person is the ガ２ argument, so that counts beside a ガ that is written."""
    right = []
    for row, analysis in zip(rows, CohesionAnalyzer.load(model).analyze_many(texts), strict=True):
        own = (one for one in analysis.predicates if one.start <= int(row["offset"]) < one.end)
        arguments = {argument.case: argument for predicate in own for argument in predicate.arguments}
        subject = arguments.get("ガ" if "ガ" in arguments and arguments["ガ"].omitted else "ガ２")
        right.append(bool(subject and subject.text == row["subject"]))
    return np.array(right, float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["taiyaku:analyzer"])
    parser.add_argument("--split", choices=("val", "test"), default="test")
    given = parser.parse_args()
    labels = Path(__file__).with_name("dialogue_labels.tsv" if given.split == "val" else "dialogue_check.tsv")
    with labels.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    japanese = {pair.line: "".join(pair.ja.split()) for pair in ParallelCorpus(DATA / "bsd/dev.json")}
    lines, sentence = np.unique([int(row["line"]) for row in rows], return_inverse=True)
    persons = np.array([[row["subject"] == name for row in rows] for name in ("著者", "読者")])
    draws = np.random.default_rng(0).multinomial(len(lines), np.ones(len(lines)) / len(lines), 2000)[:, sentence]
    first = None
    for model in given.models:
        right = verdicts(model, rows, [japanese[int(row["line"])] for row in rows])
        shares, drawn = persons @ right / persons.sum(1), ((draws * right) @ persons.T / (draws @ persons.T)).mean(1)
        print(
            f"{model}: speaker {shares[0]:.1%}, listener {shares[1]:.1%} of {persons.sum(1)}; mean {shares.mean():.1%}"
        )
        print("  interval", np.percentile(100 * drawn, (2.5, 97.5)).round(1))
        if first is None:
            first = drawn
        else:
            print("  interval of the difference", np.percentile(100 * (drawn - first), (2.5, 97.5)).round(1))


if __name__ == "__main__":
    main()
