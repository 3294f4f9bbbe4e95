"""Time and F of `align-statistical` beside fast_align and eflomal, both directions, on the same
cores.

The corpus is the KFTT test set and every fourth row of kyoto-wikipedia, tokenised and in lower
case. Times are of whole commands. The peers' links are symmetrised by our grow-diag-final-and, off
the clock.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, TAIYAKU, Cost, kftt_test, kyoto_rows, record_aligner, run
from taiyaku.alignment.scores import score_links
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS, symmetrize
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.workers import available_cores


def symmetrized(forward: Path, reverse: Path) -> list[SentenceLinks]:
    result = []
    for (ja, en), one, other in zip(
        kftt_test(), read_links(forward), read_links(reverse), strict=False
    ):
        source_of = np.full(len(en), -1)
        target_of = np.full(len(ja), -1)
        for i, j in one.sure:
            source_of[j] = i
        for i, j in other.sure:
            target_of[i] = j
        cells = symmetrize(source_of, target_of, SYMMETRIZATIONS.index("grow-diag-final-and"))
        links = frozenset(map(tuple, np.argwhere(cells).tolist()))
        result.append(SentenceLinks(links, links))
    return result


def compare(folder: Path, fast_align: str | None) -> None:
    corpus = folder / "corpus.txt"
    one = folder / "forward"
    other = folder / "reverse"
    run(*TAIYAKU, "tokenize", kyoto_rows(folder / "raw.tsv", every=4), "--lowercase", stdout=corpus)
    rest = [line for line in corpus.read_text(encoding="utf-8").split("\n") if line]
    corpus.write_text(
        "".join(
            f"{line}\n" for line in [*(barred_line(*pair).lower() for pair in kftt_test()), *rest]
        )
    )
    gold = list(read_links(DATA / "kftt-gold/test.align"))
    threads = {"OMP_NUM_THREADS": str(available_cores())}
    times = []

    def report(name: str, cost: Cost, links: list[SentenceLinks]) -> None:
        times.append(cost.seconds)
        found = score_links(gold, links[: len(gold)])
        if name != "taiyaku ibm2":
            record_aligner(
                name.replace("taiyaku hmm", "align-statistical"),
                (len(rest) + len(gold)) / cost.seconds,
                found.f1,
            )
        print(
            f"{name:<14}{cost.seconds:6.1f} s ({cost.seconds / times[0]:.1f}x) {cost.peak_gb:5.2f} GB {found.links:7,} "
            f"links  per-sentence F {found.per_sentence.f1:.3f}  pooled F {found.f1:.3f}",
            flush=True,
        )

    # Numba compiles once for an installation, not once a run.
    run(*TAIYAKU, "align-statistical", "taiyaku:sample")
    for model in ("hmm", "ibm2"):
        cost = run(*TAIYAKU, "align-statistical", corpus, "--model", model, "--output", one)
        report(f"taiyaku {model}", cost, list(read_links(one)))
    if fast_align:
        command = (fast_align, "-i", corpus, "-d", "-o", "-v")
        costs = (
            run(*command, stdout=one, env=threads),
            run(*command, "-r", stdout=other, env=threads),
        )
        both = Cost(sum(cost.seconds for cost in costs), max(cost.peak_gb for cost in costs))
        report("fast_align", both, symmetrized(one, other))
    eflomal = Path(sys.executable).with_name("eflomal-align")
    report(
        "eflomal",
        run(eflomal, "-i", corpus, "-f", one, "-r", other, "--overwrite", env=threads),
        symmetrized(one, other),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fast-align", metavar="PATH", help="a fast_align binary built with OpenMP"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), given.fast_align)


if __name__ == "__main__":
    main()
