"""Loss and accuracy over masked subwords, exact on any number of ranks."""

import torch
from torch import Tensor
from torchmetrics import Metric

from taiyaku.transfer.masking import Kind

_GROUPS = {"ja": [Kind.JAPANESE], "en": [Kind.ENGLISH, Kind.PRONOUN], "pronoun": [Kind.PRONOUN]}


class MaskedWordScores(Metric):
    """The mean loss, and the accuracy in Japanese, in English and on English pronouns."""

    loss: Tensor
    counts: Tensor
    """`[kinds, 2]`: the wrong and the right answers."""

    def __init__(self) -> None:
        super().__init__()
        self.add_state("loss", torch.tensor(0.0), "sum")
        self.add_state("counts", torch.zeros(len(Kind), 2).long(), "sum")

    def update(self, losses: Tensor, right: Tensor, kinds: Tensor) -> None:
        """All three are `[M]`, one entry for each masked subword."""
        self.loss += losses.float().sum()
        self.counts.index_add_(0, kinds, torch.stack([~right, right], 1).long())

    def compute(self) -> dict[str, Tensor]:
        scores = {"loss": self.loss / self.counts.sum().clamp(min=1)}
        for name, kinds in _GROUPS.items():
            wrong, right = self.counts[kinds].sum(0)
            if wrong or right:
                scores[f"{name}_accuracy"] = right / (wrong + right)
        return scores
