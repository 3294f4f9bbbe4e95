"""Time and peak memory of each command, at one size of input and at ten times that size.

`paraphrase build` at full size is in `dictionary_scale`. `fit` takes two steps at either size.
"""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarks.measure import TAIYAKU, kyoto_rows, run
from taiyaku.corpora.knp.corpus import KnpCorpus


def commands(folder: Path, times: int, given: argparse.Namespace) -> dict[str, tuple[object, ...]]:
    large, small = (
        kyoto_rows(folder / f"{size}.tsv", every=4, limit=size * times) for size in (5000, 400)
    )
    links, dictionary, knp, text = (
        folder / name for name in ("links", "dict", "gold.knp", "text.txt")
    )
    knp.write_bytes(
        b"".join(path.read_bytes() for path in KnpCorpus(given.kwdlc).files[: 40 * times])
    )
    text.write_text(
        "".join(row.split("\t")[1] + "\n" for row in small.read_text().split("\n")[: 100 * times])
    )
    briefly = ("--config", "laptop", "--trainer.max_steps", 2, "--trainer.limit_val_batches", 0)
    analyser = ("--config", "cohesion", "--model.encoder", given.analyser, "--data.corpus", knp)
    return {
        "tokenize, 5,000 pairs": ("tokenize", large),
        "align-statistical, 5,000 pairs": ("align-statistical", large, "--output", links),
        "score-links, 5,000 pairs": ("score-links", links, links),
        "predict align, 400 pairs": (
            "predict",
            "--config",
            "align",
            "--data.corpus",
            small,
            "--output",
            folder / "neural",
        ),
        "zero-pronouns --links, 400 pairs": ("zero-pronouns", small, "--links", folder / "neural"),
        "report, 5,000 pairs": ("report", links, "--corpus", large),
        "paraphrase build --no-neural, 5,000 pairs": (
            "paraphrase",
            "build",
            large,
            "--no-neural",
            "--output",
            dictionary,
        ),
        "paraphrase lookup, in that": ("paraphrase", "lookup", dictionary, "寺"),
        "paraphrase export, of that": ("paraphrase", "export", dictionary, "--format", "solr"),
        "paraphrase adapt, of that": (
            "paraphrase",
            "adapt",
            dictionary,
            large,
            "--output",
            folder / "adapted",
        ),
        "fit tlm_pr, 400 pairs": (
            "fit",
            "--config",
            "tlm_pr",
            *briefly,
            "--data.corpus",
            small,
            "--output",
            folder / "run",
        ),
        "predict cohesion, 40 documents": (
            "predict",
            *analyser,
            "--output",
            folder / "predicted.knp",
        ),
        "score-cohesion, 40 documents": ("score-cohesion", knp, folder / "predicted.knp"),
        "analyze, 100 lines": ("analyze", given.analyser, text, "--lines"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analyser", help="the model of fit --config cohesion")
    parser.add_argument("kwdlc")
    parser.add_argument("--only", default="", help="a pattern for the rows to measure")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        small = commands(Path(one), 1, given)
        large = commands(Path(ten), 10, given)
        for name in filter(re.compile(given.only).search, small):
            a, b = (run(*TAIYAKU, *own[name], env={"TAIYAKU_CACHE": one}) for own in (small, large))
            print(
                f"| {name} | {a.seconds:.1f} | {b.seconds:.1f} | {a.peak_gb:.2f} | {b.peak_gb:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
