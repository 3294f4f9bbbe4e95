"""Cohesion scores for each corpus, exact on any number of ranks."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import COUNTS_SHAPE, count_document, summarize


class CohesionScores(Metric):
    """`zero_f1` pools all corpora.

    The rest are `CORPUS/TASK/PART/MEASURE`, such as `KWDLC/zero/inter/f1`.
    """

    full_state_update = False
    counts: Tensor

    def __init__(self, corpora: Sequence[str]) -> None:
        super().__init__()
        self.corpora = list(corpora)
        self.add_state(
            "counts",
            torch.zeros(len(corpora), *COUNTS_SHAPE, dtype=torch.long),
            dist_reduce_fx="sum",
        )

    def update(self, corpus: int, analysis: Analysis) -> None:
        counts = count_document(analysis.document, analysis.relations())
        self.counts[corpus] += torch.from_numpy(counts).to(self.counts.device)

    def compute(self) -> dict[str, float]:
        counts = self.counts.cpu().numpy()
        scores = {"zero_f1": summarize(counts.sum(0))["zero"]["all"].f1}
        for corpus, own in zip(self.corpora, counts, strict=True):
            for task, parts in summarize(own).items():
                for part, score in parts.items():
                    for measure in ("precision", "recall", "f1"):
                        scores[f"{corpus}/{task}/{part}/{measure}"] = getattr(score, measure)
        return scores
