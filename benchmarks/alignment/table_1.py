"""The neural rows of the paraphrase paper's Table 1, through `predict` on the KFTT test set."""

import tempfile
from pathlib import Path

from benchmarks.measure import DATA, MBERT, TAIYAKU, XLMR, run, scores

ROWS = (
    ("align_simalign", MBERT),
    ("align_simalign", XLMR),
    ("align_pmi", MBERT),
    ("align_pmi", XLMR),
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        links = Path(folder, "links")
        for config, encoder in ROWS:
            options = (
                "--model.encoder",
                encoder,
                "--data.corpus",
                DATA / "kftt-gold/test",
                "--output",
                links,
            )
            run(*TAIYAKU, "predict", "--config", config, *options)
            found = scores("score-links", DATA / "kftt-gold/test.align", links)
            print(
                f"| {config} | {encoder} | {found['links']:,} | {found['per_sentence']['f1']:.3f} | {found['f1']:.3f} |"
            )


if __name__ == "__main__":
    main()
