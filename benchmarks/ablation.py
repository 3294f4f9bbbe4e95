"""The `best` recipe on every fourth row of kyoto-wikipedia, with each of its changes undone in turn, and `paper`.

Each row takes the stages that it shares with the one before, so a stopped run goes on.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import kyoto_rows
from benchmarks.references import reference_half
from taiyaku import ParaphraseDictionary
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.build.aligners import LinkFile
from taiyaku.paraphrase.build.pipeline import Resources, build_dictionary
from taiyaku.paraphrase.build.recipe import RECIPES, Refinements
from taiyaku.paraphrase.evaluation.recall import score_dictionary
from taiyaku.workers import available_cores

UNDONE = {
    "Any ending": Refinements(other_ending=1.0),
    "With inflections and particles": Refinements(drop_relatives=False),
    "No smoothing": Refinements(smoothing=0),
    "With fragments": Refinements(drop_fragments=False),
    "No English stems": Refinements(stems=False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--neural-links", type=Path, help="JSON Lines of `predict --config align`, to save aligning")
    parser.add_argument("--paper", type=Path, help="the dictionary that table_2 leaves, for the last row")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    corpus, folder = ParallelCorpus(kyoto_rows(given.output / "corpus.tsv", every=4)), given.output / "dictionary"
    best = RECIPES["best"]
    if given.neural_links:
        best = replace(best, aligners={**best.aligners, "neural": LinkFile(given.neural_links)})
    recipes = {f"{name} links alone": replace(best, aligners={name: own}) for name, own in best.aligners.items()}
    recipes |= {name: replace(best, method=undone) for name, undone in reversed(UNDONE.items())} | {"best": best}
    print("| Recipe | Pairs extracted | Distinct, after filters | Recall@10 | MRR | Recall@10, tuning half |")

    def report(name: str, folder: Path) -> None:
        stages = json.loads((folder / "taiyaku.json").read_text(encoding="utf-8"))["stages"].values()
        sizes = (sum(stage["counts"].get(key, 0) for stage in stages) for key in ("extracted", "distinct phrase pairs"))
        held_out, tuning = (
            score_dictionary(ParaphraseDictionary.open(folder), reference_half(half)) for half in (False, True)
        )
        figures = held_out["recall_at_10"], held_out["mrr"], tuning["recall_at_10"]
        print("| {} | {:,} | {:,} | {:.3f} | {:.3f} | {:.3f} |".format(name, *sizes, *figures), flush=True)

    for name, recipe in recipes.items():
        build_dictionary(corpus, folder, recipe, Resources(4 * 10**9, available_cores()))
        report(name, folder)
    if given.paper:
        report("paper", given.paper)


if __name__ == "__main__":
    main()
