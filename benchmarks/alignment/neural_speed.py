"""Pairs a second and F on the KFTT test set, beside the simalign package (mBERT, layer 8, itermax).

All get tokenised words and a loaded model, and run on the CPU with all its cores.
"""

import time

import simalign
import torch

from benchmarks.measure import DATA, MBERT, kftt_test, median_seconds, record_aligner
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.workers import blocks_of

CPU = torch.device("cpu")
SHIPPED = {"align": {}, "align_fast": {"encoder": FAST_ALIGNER}}
PAPERS = {
    "align_simalign": {"encoder": MBERT, "method": "itermax"},
    "align_pmi": {"encoder": MBERT, "method": "pmi"},
}
# SpanAlign and WSPAlign score on these.
FIRST_LINES = 357


def peer(device: torch.device) -> tuple[float, list]:
    aligner = simalign.SentenceAligner(MBERT, matching_methods="i", device=str(device))
    pairs = kftt_test()
    aligner.get_word_aligns(*pairs[0][::-1])
    start = time.perf_counter()
    links = [aligner.get_word_aligns(*pair)["itermax"] for pair in pairs]
    return time.perf_counter() - start, links


def ours(settings: AlignerSettings) -> tuple[float, list]:
    maker = settings.block_maker()
    aligner = settings.load(CPU)
    blocks = list(blocks_of(kftt_test(), default_buffer_size("cpu")))

    def align() -> list:
        return [links for block in blocks for links in aligner(maker(block))]

    (seconds,) = median_seconds([align], 2)
    return seconds, align()


def report(name: str, seconds: float, links: list, baseline: float) -> None:
    gold = list(read_links(DATA / "kftt-gold/test.align"))
    rate = len(links) / seconds
    predicted = [SentenceLinks(own, own) for own in (frozenset(map(tuple, pair)) for pair in links)]
    found = score_links(gold, predicted)
    figures = f"per-sentence F {found.per_sentence.f1:.4f}  pooled F {found.f1:.4f}"
    figures += f"  first {FIRST_LINES} lines {score_links(gold[:FIRST_LINES], predicted[:FIRST_LINES]).f1:.4f}"
    print(f"{name:<26}{rate:6.1f} pairs/s {baseline / seconds:5.1f}x  {figures}", flush=True)
    record_aligner(name, rate, found.f1)


def main() -> None:
    keep_freed_memory()
    baseline, links = peer(CPU)
    report("simalign", baseline, links, baseline)
    for name, settings in (PAPERS | SHIPPED).items():
        report(name, *ours(AlignerSettings(**settings)), baseline)


if __name__ == "__main__":
    main()
