"""Pairs a second and F on the KFTT test set, beside the simalign package (mBERT, layer 8, itermax).

All get tokenised words and a loaded model, and run on the CPU with all its cores.
"""

import argparse
import time
from collections.abc import Callable

import simalign
import torch

from benchmarks.measure import DATA, MBERT, kftt_test, median_seconds, record_aligner
from taiyaku.alignment.scores import score_links
from taiyaku.alignment.settings import AlignerSettings
from taiyaku.alignment.stream import default_buffer_size
from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.encoders.loading import load_config
from taiyaku.storage.manifest import FAST_ALIGNER
from taiyaku.workers import blocks_of

CPU, DTYPE = torch.device("cpu"), fastest_dtype("cpu")
# SpanAlign and WSPAlign score on these.
FIRST_LINES = 357


def measured_peak() -> float:
    """Operations a second in one large matrix multiplication."""
    matrix = torch.randn(2048, 2048, dtype=DTYPE)
    return 2 * 2048**3 / median_seconds([lambda: matrix @ matrix], 9)[0]


def measure(name: str, align: Callable[[list], list], baseline: float | None) -> float:
    pairs, gold = kftt_test(), list(read_links(DATA / "kftt-gold/test.align"))
    align([(ja[::-1], en[::-1]) for ja, en in pairs[:8]])
    start = time.perf_counter()
    links = align(pairs)
    rate = len(pairs) / (time.perf_counter() - start)
    predicted = [SentenceLinks(frozenset(own), frozenset(own)) for own in links]
    found = score_links(gold, predicted)
    figures = f"per-sentence F {found.per_sentence.f1:.4f}  pooled F {found.f1:.4f}"
    figures += f"  first {FIRST_LINES} lines {score_links(gold[:FIRST_LINES], predicted[:FIRST_LINES]).f1:.4f}"
    print(f"{name:<26}{rate:6.1f} pairs/s {rate / (baseline or rate):5.1f}x  {figures}", flush=True)
    if "floats" not in name:
        record_aligner(name, rate, found.f1)
    return rate


def measure_ours(name: str, settings: AlignerSettings, baseline: float) -> float:
    """Gives the operations a second in the encoder's matrices."""
    maker, aligner, config = settings.block_maker(), settings.load(CPU, DTYPE), load_config(settings.encoder)
    aligner(maker(kftt_test()[::50]))
    size = default_buffer_size("cpu")
    rate = measure(
        name, lambda pairs: [links for block in blocks_of(pairs, size) for links in aligner(maker(block))], baseline
    )
    weights = settings.top * config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    return 2 * weights * rate * len(maker(kftt_test()).words) / len(kftt_test())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", metavar="MODEL", help="the model of fit --config align_finetune")
    parser.add_argument("--student", metavar="MODEL", help="the model of fit --config align_distil")
    given, peer = parser.parse_args(), simalign.SentenceAligner(MBERT, matching_methods="i")
    keep_freed_memory()
    baseline = measure("simalign", lambda pairs: [peer.get_word_aligns(*pair)["itermax"] for pair in pairs], None)
    floats = measure_ours("align_simalign in floats", AlignerSettings(MBERT, "itermax", int8=False), baseline)
    integers = measure_ours("align_simalign", AlignerSettings(MBERT, "itermax"), baseline)
    measure_ours("align_pmi", AlignerSettings(MBERT, "pmi"), baseline)
    measure_ours("align", AlignerSettings(), baseline)
    for name, model in (("align_fast", FAST_ALIGNER), ("align_finetune", given.tuned), ("align_distil", given.student)):
        if model:
            measure_ours(name, AlignerSettings(model), baseline)
    peak = measured_peak()
    print(f"Of the {DTYPE} peak of {peak / 1e9:.0f} GFLOP/s: floats {floats / peak:.0%}, int8 {integers / peak:.0%}")


if __name__ == "__main__":
    main()
