"""The default recipe with `--no-neural` on kyoto-wikipedia, with each of its settings undone in
turn.

The rows are built in one folder, so only the first one aligns.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import kyoto_rows
from benchmarks.paraphrase.references import reference_half
from taiyaku import ParaphraseDictionary
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.evaluation.recall import score_dictionary
from taiyaku.paraphrase.pivoting.pipeline import Resources, write_dictionary
from taiyaku.paraphrase.pivoting.recipe import RECIPES, WordMethod
from taiyaku.workers import available_cores

METHODS = {
    "No smoothing": WordMethod(smoothing=0),
    "Ten candidates": WordMethod(candidates=10),
    "No lowest score": WordMethod(least_score=0.0),
    "best": WordMethod(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--every", type=int, default=1, help="use one row in so many")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    corpus = ParallelCorpus(kyoto_rows(given.output / "corpus.tsv", given.every))
    folder = given.output / "dictionary"
    best = replace(
        RECIPES["best"], aligners={"statistical": RECIPES["best"].aligners["statistical"]}, top=10
    )
    print("| Method | Recall@10, tuning half | MRR |\n| --- | --- | --- |")
    for name, method in METHODS.items():
        write_dictionary(
            corpus, folder, replace(best, method=method), Resources(4 * 10**9, available_cores())
        )
        found = score_dictionary(ParaphraseDictionary.open(folder), reference_half(tuning=True))
        print(f"| {name} | {found['recall_at_10']:.3f} | {found['mrr']:.3f} |", flush=True)


if __name__ == "__main__":
    main()
