"""The paraphrase paper's Table 2 on every fourth row of kyoto-wikipedia."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, kyoto_rows, report
from scripts.paraphrase_references import REFERENCES
from taiyaku import build_dictionary, score_dictionary

RECIPES = {"Model 2": "statistical", "PMIAlign": "neural", "Model 2 × PMIAlign": "paper"}


def main(output: Path = Path("runs/table-2")) -> Iterator[Row]:
    """All three are built in one folder, so they share their stages and a stopped run goes on."""
    output.mkdir(parents=True, exist_ok=True)
    corpus = kyoto_rows(output / "corpus.tsv", every=4)
    folder = output / "dictionary"
    for name, recipe in RECIPES.items():
        model = None if recipe == "neural" else "ibm2"
        build_dictionary(
            corpus, folder, recipe=recipe, statistical_model=model, count_all_pairs=True
        )
        stages = json.loads((folder / "taiyaku.json").read_bytes())["stages"]
        scores = score_dictionary(folder, REFERENCES)
        yield {
            "Links": name,
            "Extracted": sum(stage["counts"].get("extracted", 0) for stage in stages.values()),
            "Paraphrase pairs": stages["all-pairs"]["counts"]["pairs"],
            "Recall@10": scores["recall_at_10"],
            "MRR": scores["mrr"],
        }


if __name__ == "__main__":
    report(main)
