"""Pooled F of `align` when KFTT's first 400 pairs are joined, a few at a time, into paragraphs."""

from collections.abc import Iterator

from benchmarks.alignment.neural_speed import ours, sure
from benchmarks.measure import DATA, Row, kftt_test, report
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.scores import score_links
from taiyaku.corpora.parallel.links import read_links
from taiyaku.workers import blocks_of


def main() -> Iterator[Row]:
    align = ours(AlignerSettings())
    labelled = list(zip(kftt_test(), read_links(DATA / "kftt-gold/test.align"), strict=True))
    for size in (1, 4, 8):
        paragraphs = []
        gold = []
        for sentences in blocks_of(labelled[:400], size):
            source: list[str] = []
            target: list[str] = []
            links = []
            for (ja, en), labels in sentences:
                links += [(i + len(source), j + len(target)) for i, j in labels.sure]
                source += ja
                target += en
            paragraphs.append((source, target))
            gold.append(sure(links))
        predicted = list(map(sure, align(paragraphs)))
        yield {"Sentences in a pair": size, "Pooled F": score_links(gold, predicted).f1}


if __name__ == "__main__":
    report(main)
