"""Pooled F on KFTT and on PUD, and speed in CPU time beside `align`, which a busy machine disturbs
little.

The aligners take turns on each block of tokenised pairs. PUD is scored on its annotated words
alone.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from benchmarks.measure import DATA
from taiyaku.alignment.block_links import Links
from taiyaku.alignment.neural.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_gold
from taiyaku.corpora.parallel.links import SentenceLinks
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.workers import blocks_of


def pooled_f(gold: Sequence[Links], found: Sequence[Links]) -> float:
    expected, predicted = (
        [SentenceLinks(frozenset(own), frozenset(own)) for own in side] for side in (gold, found)
    )
    return score_links(expected, predicted).f1


def annotated_only(found: Sequence[Links], path: Path) -> list[Links]:
    words = (
        [set(map(int, side.split())) for side in line.split("\t")]
        for line in path.read_text().splitlines()
    )
    return [
        {(i, j): probability for (i, j), probability in links.items() if i in ja and j in en}
        for links, (ja, en) in zip(found, words, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "encoders",
        nargs="*",
        default=[DEFAULT_ENCODER, FAST_ALIGNER],
        help="the first sets the pace",
    )
    parser.add_argument("--gold", nargs="+", default=["kftt-gold/test", "pud-gold/dev"])
    given = parser.parse_args()
    keep_freed_memory()
    settings = list(map(AlignerSettings, given.encoders))
    aligners = [
        (own.block_maker(), own.load(torch.device("cpu"), fastest_dtype("cpu"))) for own in settings
    ]
    for prefix in (DATA / name for name in given.gold):
        gold = list(read_gold(ParallelCorpus(prefix), prefix.with_suffix(".align"), False))
        pairs = [(pair.source, pair.target) for pair in gold]
        found: list[list[Links]] = [[] for _ in aligners]
        seconds = [0.0] * len(aligners)
        for maker, aligner in aligners:
            aligner(maker([(ja[::-1], en[::-1]) for ja, en in pairs[:8]]))
        for block in blocks_of(pairs, default_buffer_size("cpu")):
            for n, (maker, aligner) in enumerate(aligners):
                start = time.process_time()
                found[n] += aligner(maker(block))
                seconds[n] += time.process_time() - start
        for name, links, own in zip(given.encoders, found, seconds, strict=True):
            if (annotated := prefix.with_suffix(".annotated")).is_file():
                links = annotated_only(links, annotated)
            speed = f"{len(pairs) / own:.1f} pairs a CPU second, {seconds[0] / own:.2f}x"
            f1 = pooled_f([pair.labels for pair in gold], links)
            print(f"{prefix.parent.name}, {name}: pooled F {f1:.4f}, {speed}", flush=True)


if __name__ == "__main__":
    main()
