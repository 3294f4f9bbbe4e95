"""Time and F of `align-statistical` beside fast_align and eflomal, in both directions.

The corpus is the KFTT test set and every fourth row of kyoto-wikipedia, tokenised and in lower
case. Times are of whole commands on the same cores. The peers' links are symmetrised by our
grow-diag-final-and, off the clock.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.measure import (
    DATA,
    SCRATCH,
    Cost,
    Row,
    kftt_test,
    kyoto_rows,
    record_aligner,
    report,
    run,
    taiyaku,
)
from taiyaku.alignment.scores import score_links
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS, symmetrize
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.workers import available_cores

CORPUS = SCRATCH / "corpus.txt"
FORWARD = SCRATCH / "forward"
REVERSE = SCRATCH / "reverse"


def symmetrized() -> Iterator[SentenceLinks]:
    for (ja, en), forward, reverse in zip(
        kftt_test(), read_links(FORWARD), read_links(REVERSE), strict=False
    ):
        source_of = np.full(len(en), -1)
        target_of = np.full(len(ja), -1)
        for i, j in forward.sure:
            source_of[j] = i
        for i, j in reverse.sure:
            target_of[i] = j
        cells = symmetrize(source_of, target_of, SYMMETRIZATIONS.index("grow-diag-final-and"))
        links = frozenset(map(tuple, np.argwhere(cells).tolist()))
        yield SentenceLinks(links, links)


def runs(fast_align: str | None) -> Iterator[tuple[str, Cost, Iterable[SentenceLinks]]]:
    threads = {"OMP_NUM_THREADS": str(available_cores())}
    # Numba compiles once for an installation, not once a run.
    taiyaku("align-statistical taiyaku:sample")
    for name in ("align-statistical", "align-statistical --model ibm2"):
        yield name, taiyaku(name + " {} --output {}", CORPUS, FORWARD), read_links(FORWARD)
    if fast_align:
        command = fast_align, "-i", CORPUS, "-d", "-o", "-v"
        first = run(*command, stdout=FORWARD, env=threads)
        second = run(*command, "-r", stdout=REVERSE, env=threads)
        both = Cost(first.seconds + second.seconds, max(first.peak_gb, second.peak_gb))
        yield "fast_align", both, symmetrized()
    eflomal = Path(sys.executable).with_name("eflomal-align")
    cost = run(eflomal, "-i", CORPUS, "-f", FORWARD, "-r", REVERSE, "--overwrite", env=threads)
    yield "eflomal", cost, symmetrized()


def main(fast_align: str | None = None) -> Iterator[Row]:
    """`fast_align` is the path of that program, built with OpenMP."""
    raw = kyoto_rows(SCRATCH / "raw.tsv", every=4)
    taiyaku("tokenize {} --lowercase --output {}", raw, CORPUS)
    lines = [barred_line(*pair).lower() for pair in kftt_test()]
    lines += filter(None, CORPUS.read_text("utf-8").split("\n"))
    CORPUS.write_text("\n".join(lines) + "\n", "utf-8")
    gold = list(read_links(DATA / "kftt-gold/test.align"))
    times = []
    for name, cost, links in runs(fast_align):
        times.append(cost.seconds)
        scores = score_links(gold, list(islice(links, len(gold))))
        if "ibm2" not in name:
            record_aligner(name, len(lines) / cost.seconds, scores.f1)
        yield {
            "Aligner": name,
            **vars(cost),
            "Times the HMM's": cost.seconds / times[0],
            "Links": scores.links,
            "Pooled F": scores.f1,
            "Per-sentence F": scores.per_sentence.f1,
        }


if __name__ == "__main__":
    report(main)
