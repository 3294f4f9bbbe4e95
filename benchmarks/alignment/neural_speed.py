"""Pairs a second on KFTT's test set, and F there and on PUD, beside the simalign package.

The peer uses mBERT's layer 8 and itermax. All get tokenised words and a loaded model, and run on
the CPU with all its cores.
"""

import time
from collections.abc import Callable, Collection, Iterator

import simalign
import torch

from benchmarks.measure import (
    DATA,
    MBERT,
    Row,
    kftt_test,
    record_aligner,
    report,
    tokenized_pairs,
)
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER
from taiyaku.workers import blocks_of

CPU = torch.device("cpu")
PUD = DATA / "pud-gold/dev"
# SpanAlign, BinaryAlign and others score on these.
FIRST_LINES = 357
Links = Collection[tuple[int, int]]
Align = Callable[[list], list[Links]]


def peer(device: torch.device) -> Align:
    aligner = simalign.SentenceAligner(MBERT, matching_methods="i", device=str(device))
    return lambda pairs: [aligner.get_word_aligns(*pair)["itermax"] for pair in pairs]


def ours(settings: AlignerSettings) -> Align:
    maker = settings.block_maker()
    aligner = settings.load(CPU)
    size = default_buffer_size("cpu", maker)
    return lambda pairs: [
        links for block in blocks_of(pairs, size) for links in aligner(maker(block))
    ]


def sure(links: Links) -> SentenceLinks:
    return SentenceLinks(frozenset(links), frozenset(links))


def timed_on_kftt(align: Align) -> tuple[float, list[SentenceLinks]]:
    """Pairs a second after warming up on other pairs, and the links."""
    align(tokenized_pairs(PUD)[:64])
    pairs = kftt_test()
    start = time.perf_counter()
    links = align(pairs)
    return len(pairs) / (time.perf_counter() - start), list(map(sure, links))


def pud_f(align: Align) -> float:
    """Only some words of PUD are annotated, so the links of others are left out."""
    lines = PUD.with_suffix(".annotated").read_text().splitlines()
    annotated = ([set(map(int, side.split())) for side in line.split("\t")] for line in lines)
    predicted = [
        sure([(i, j) for i, j in links if i in ja and j in en])
        for links, (ja, en) in zip(align(tokenized_pairs(PUD)), annotated, strict=True)
    ]
    return score_links(list(read_links(PUD.with_suffix(".align"))), predicted).f1


def main(encoder: str = ALIGNER) -> Iterator[Row]:
    """`encoder` names an aligner to score in the place of `align`."""
    keep_freed_memory()
    gold = list(read_links(DATA / "kftt-gold/test.align"))
    rates = {}
    for name, settings in {
        "simalign": None,
        "align_simalign": AlignerSettings(MBERT, method="itermax"),
        "align_pmi": AlignerSettings(MBERT, method="pmi"),
        "align": AlignerSettings(encoder),
        "align_fast": AlignerSettings(FAST_ALIGNER),
    }.items():
        align = ours(settings) if settings else peer(CPU)
        rates[name], links = timed_on_kftt(align)
        scores = score_links(gold, links)
        record_aligner(name, rates[name], scores.f1)
        yield {
            "Aligner": name,
            "Pooled F": scores.f1,
            "Per-sentence F": scores.per_sentence.f1,
            "First lines": score_links(gold[:FIRST_LINES], links[:FIRST_LINES]).f1,
            "PUD": pud_f(align),
            "Pairs a second": rates[name],
            "Times the peer's": rates[name] / rates["simalign"],
        }


if __name__ == "__main__":
    report(main)
