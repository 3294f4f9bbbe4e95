"""Pairs a second and F on the KFTT test set, beside the simalign package: mBERT, layer 8, itermax.

Both get tokenised words and a loaded model, and run on the CPU with all its cores.
"""

import time

import simalign
import torch

from benchmarks.measure import DATA, MBERT, kftt_test
from taiyaku.alignment.batching import SubwordBlock
from taiyaku.alignment.neural import NeuralAligner, load_encoder
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.links import SentenceLinks, read_links
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.encoders.precision import fastest_dtype
from taiyaku.encoders.subwords import Subwords


def main() -> None:
    pairs, gold = kftt_test(), list(read_links(DATA / "kftt-gold/test.align"))
    peer = simalign.SentenceAligner(MBERT, matching_methods="i")
    aligners = {"simalign": lambda: [peer.get_word_aligns(*pair)["itermax"] for pair in pairs]}
    for dtype in dict.fromkeys((fastest_dtype("cpu"), torch.float32)):
        ours = NeuralAligner(load_encoder(MBERT, 8, torch.device("cpu"), dtype), "itermax")
        subwords = Subwords(load_tokenizer(MBERT))
        aligners[f"taiyaku {dtype}"] = lambda a=ours, s=subwords: a(SubwordBlock.of(pairs, s, 512))
    rates = []
    for name, align in aligners.items():
        start = time.perf_counter()
        links = align()
        rates.append(len(pairs) / (time.perf_counter() - start))
        scores = score_links(gold, [SentenceLinks(frozenset(found), frozenset(found)) for found in links])
        print(
            f"{name:<24}{rates[-1]:6.1f} pairs/s {rates[-1] / rates[0]:5.1f}x  "
            f"per-sentence F {scores.per_sentence.f1:.4f}  pooled F {scores.f1:.4f}"
        )


if __name__ == "__main__":
    main()
