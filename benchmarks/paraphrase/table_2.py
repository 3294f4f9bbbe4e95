"""The paraphrase paper's Table 2 on every fourth row of kyoto-wikipedia: Model 2, PMIAlign and
their product.

All three are built in one folder, so they share their stages and a stopped run goes on.
"""

import argparse
import json
from pathlib import Path

from benchmarks.measure import DATA, TAIYAKU, kyoto_rows, run, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/table-2"))
    parser.add_argument(
        "--neural-links", help="the links of `predict --config align_pmi`, to save aligning again"
    )
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    corpus = kyoto_rows(given.output / "corpus.tsv", every=4)
    dictionary = given.output / "dictionary"
    print(
        "| Links | Phrase pairs extracted | Paraphrase pairs | Recall@10 | MRR |\n| --- | --- | --- | --- | --- |"
    )
    for name, recipe in (
        ("Model 2", "statistical"),
        ("PMIAlign", "neural"),
        ("Model 2 × PMIAlign", "paper"),
    ):
        options = ["--recipe", recipe, "--statistical-model", "ibm2", "--count-all-pairs"]
        if given.neural_links and recipe != "statistical":
            options += ["--neural-links", given.neural_links]
        run(*TAIYAKU, "paraphrase", "build", corpus, "--output", dictionary, *options)
        stages = json.loads((dictionary / "taiyaku.json").read_text(encoding="utf-8"))["stages"]
        extracted = sum(stage["counts"].get("extracted", 0) for stage in stages.values())
        found = scores("paraphrase", "score", dictionary, DATA / "paraphrase-references.tsv")
        size = stages["all-pairs"]["counts"]["pairs"]
        print(
            f"| {name} | {extracted:,} | {size:,} | {found['recall_at_10']:.3f} | {found['mrr']:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
