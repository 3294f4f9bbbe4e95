"""Pairs a second and F on the KFTT test set, beside the simalign package (mBERT, layer 8, itermax).

All get tokenised words and a loaded model, and run on the CPU with all its cores.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import simalign

from benchmarks.measure import DATA, MBERT, kftt_test, record_aligner
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.shipped.models import FAST_ALIGNER

HERE = Path(__file__).parents[2]
SHIPPED = {"align": {}, "align_fast": {"encoder": FAST_ALIGNER}}
PAPERS = {"align_simalign": {"encoder": MBERT, "method": "itermax"}, "align_pmi": {"encoder": MBERT, "method": "pmi"}}
# SpanAlign and WSPAlign score on these.
FIRST_LINES = 357


def peer() -> tuple[float, list]:
    aligner, pairs = simalign.SentenceAligner(MBERT, matching_methods="i"), kftt_test()
    aligner.get_word_aligns(*pairs[0][::-1])
    start = time.perf_counter()
    links = [aligner.get_word_aligns(*pair)["itermax"] for pair in pairs]
    return time.perf_counter() - start, links


def ours(checkout: Path, settings: dict[str, str]) -> tuple[float, list]:
    command, given = (
        (sys.executable, HERE / "benchmarks/alignment/timed_aligner.py"),
        {"settings": settings, "pairs": kftt_test()},
    )
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    found = json.loads(subprocess.check_output(command, input=json.dumps(given), text=True, env=environment))
    return found["seconds"], found["links"]


def report(name: str, seconds: float, links: list, baseline: float, charted: bool = True) -> None:
    gold, rate = list(read_links(DATA / "kftt-gold/test.align")), len(links) / seconds
    predicted = [SentenceLinks(own, own) for own in (frozenset(map(tuple, pair)) for pair in links)]
    found = score_links(gold, predicted)
    figures = f"per-sentence F {found.per_sentence.f1:.4f}  pooled F {found.f1:.4f}"
    figures += f"  first {FIRST_LINES} lines {score_links(gold[:FIRST_LINES], predicted[:FIRST_LINES]).f1:.4f}"
    print(f"{name:<26}{rate:6.1f} pairs/s {baseline / seconds:5.1f}x  {figures}", flush=True)
    if charted:
        record_aligner(name, rate, found.f1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="also time another checkout's shipped aligners")
    other, (baseline, links) = parser.parse_args().beside, peer()
    report("simalign", baseline, links, baseline)
    for name, settings in (PAPERS | SHIPPED).items():
        report(name, *ours(HERE, settings), baseline)
        if other and name in SHIPPED:
            report(f"{name} of {other.name}", *ours(other.resolve(), settings), baseline, charted=False)


if __name__ == "__main__":
    main()
