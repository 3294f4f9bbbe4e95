"""Peak memory of `predict` on raw text, at one size and at ten times that size."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import TAIYAKU, kyoto_rows, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to predict.")
    parser.add_argument("--pairs", type=int, default=2048)
    given, options = parser.parse_known_args()
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for size in (given.pairs, 10 * given.pairs):
            corpus = kyoto_rows(Path(folder, "corpus.tsv"), every=20, limit=size)
            files = ("--data.corpus", corpus, "--output", Path(folder, "links"))
            cost = run(*TAIYAKU, "predict", "--config", "align", *files, *options)
            peaks.append(cost.peak_gb)
            print(f"{size:>7,} pairs: {cost.peak_gb:.2f} GB ({cost.peak_gb / peaks[0]:.2f}x), {cost.seconds:.0f} s")


if __name__ == "__main__":
    main()
