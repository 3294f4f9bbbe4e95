"""Pooled F when KFTT's first 400 pairs are joined, a few at a time, into paragraphs."""

import argparse
from dataclasses import replace

import torch

from benchmarks.alignment.aligners import pooled_f
from benchmarks.measure import DATA
from taiyaku.alignment.neural.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import LabelledPair, read_gold
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.workers import blocks_of


def joined(pairs: list[LabelledPair]) -> LabelledPair:
    source = list[str]()
    target = list[str]()
    labels = {}
    for pair in pairs:
        labels |= {
            (i + len(source), j + len(target)): label for (i, j), label in pair.labels.items()
        }
        source += pair.source
        target += pair.target
    return LabelledPair(pairs[0].line, source, target, labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sentences", type=int, nargs="+", default=[1, 4, 8, 40])
    parser.add_argument("--whole", action="store_true", help="do not cut the paragraphs")
    given = parser.parse_args()
    prefix = DATA / "kftt-gold" / given.split
    settings = AlignerSettings(given.encoder)
    pairs = list(read_gold(ParallelCorpus(prefix), prefix.with_suffix(".align"), False))[:400]
    maker = settings.block_maker()
    aligner = settings.load(torch.device("cpu"), fastest_dtype("cpu"))
    maker = replace(maker, longest_whole=None) if given.whole else maker
    for size in given.sentences:
        paragraphs = list(map(joined, blocks_of(pairs, size)))
        block = maker([(pair.source, pair.target) for pair in paragraphs])
        f1 = pooled_f([pair.labels for pair in paragraphs], aligner(block))
        counts = f"{len(block.pairs)} pieces, {len(block.too_long)} too long"
        print(f"{size:>3} joined: pooled F {f1:.4f}, {counts}", flush=True)


if __name__ == "__main__":
    main()
