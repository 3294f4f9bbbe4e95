"""`paraphrase build --recipe statistical` on a tenth of kyoto-wikipedia and on all of it, and lookups."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, TAIYAKU, kyoto_rows, run, scores
from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.recall import read_references

REFERENCES = DATA / "paraphrase-references.tsv"


def time_lookups(folder: Path) -> None:
    start = time.perf_counter()
    dictionary = ParaphraseDictionary.open(folder)
    opening, times = time.perf_counter() - start, []
    for query in sorted({reference.query for reference in read_references(REFERENCES)}, key=hash):
        start = time.perf_counter()
        dictionary.lookup(query)
        times.append(1000 * (time.perf_counter() - start))
    median, slow = np.percentile(times, [50, 99])
    print(f"opening {1000 * opening:.0f} ms; lookup median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, build = Path(name), (*TAIYAKU, "paraphrase", "build", "--recipe", "statistical", "--memory", "4GB")
        # Numba compiles once for an installation, not once a run.
        run(*build, "taiyaku:sample", "--output", folder / "sample")
        times = []
        for every in (10, 1):
            cost = run(*build, kyoto_rows(folder / "corpus.tsv", every), "--output", folder / str(every))
            times.append(cost.seconds)
            found = scores("paraphrase", "score", folder / str(every), REFERENCES)
            domains = ", ".join(f"{domain} {row['recall_at_10']:.3f}" for domain, row in found["by_domain"].items())
            print(
                f"1 row in {every:<2}: {cost.seconds:.0f} s ({cost.seconds / times[0]:.1f}x), {cost.peak_gb:.2f} GB, "
                f"recall@10 {found['recall_at_10']:.3f} ({domains}), MRR {found['mrr']:.3f}"
            )
        time_lookups(folder / "1")


if __name__ == "__main__":
    main()
