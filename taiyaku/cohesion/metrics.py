"""Cohesion scores for each corpus, exact on any number of ranks."""

from collections.abc import Sequence

import torch
from torchmetrics import Metric

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import COUNTS_SHAPE, count_document, summarize


class CohesionScores(Metric):
    """`zero_f1` pools all corpora.

    The rest are `CORPUS/TASK/PART/MEASURE`, such as `KWDLC/zero/inter/f1`.
    """

    counts: torch.Tensor

    def __init__(self, corpora: Sequence[str]) -> None:
        super().__init__()
        self.corpora = corpora
        self.add_state("counts", torch.zeros(len(corpora), *COUNTS_SHAPE).long(), "sum")

    def update(self, corpora: list[int], analyses: list[Analysis]) -> None:
        for corpus, analysis in zip(corpora, analyses, strict=True):
            counts = count_document(analysis.document, analysis.relations())
            self.counts[corpus] += self.counts.new_tensor(counts)

    def compute(self) -> dict[str, float]:
        counts = self.counts.cpu().numpy()
        figures = {"zero_f1": summarize(counts.sum(0))["zero"]["all"].f1}
        for corpus, corpus_counts in zip(self.corpora, counts, strict=True):
            for task, parts in summarize(corpus_counts).items():
                figures |= {
                    f"{corpus}/{task}/{part}/{measure}": getattr(score, measure)
                    for part, score in parts.items()
                    for measure in ("precision", "recall", "f1")
                }
        return figures
