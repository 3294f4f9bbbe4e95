"""Peak memory and F of `align-statistical` under each `--memory`, on KFTT's gold pairs,
kyoto-wikipedia and Tatoeba.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.measure import DATA, TAIYAKU, run
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import read_links

SOURCES = ("kftt-gold/dev", "kftt-gold/test", "kyoto-wikipedia.tsv.xz", "tatoeba.tsv.xz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("limits", nargs="*", default=["1GB", "4GB"])
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(len(SOURCES))]
        output = Path(folder, "links")
        for source, file in zip(SOURCES, files, strict=True):
            run(*TAIYAKU, "tokenize", DATA / source, stdout=file)
        for limit in given.limits:
            options = (
                "--tokenized",
                "--memory",
                limit,
                "--threads",
                given.threads,
                "--output",
                output,
            )
            cost = run(*TAIYAKU, "align-statistical", *files, *options)
            links = read_links(output)
            golds = (list(read_links(DATA / f"{source}.align")) for source in SOURCES[:2])
            dev, test = (score_links(gold, list(islice(links, len(gold)))).f1 for gold in golds)
            print(
                f"{limit}: {cost.seconds:.0f} s, {cost.peak_gb:.2f} GB, F {dev:.4f} on dev, {test:.4f} on test",
                flush=True,
            )


if __name__ == "__main__":
    main()
