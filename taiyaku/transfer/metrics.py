"""Loss and accuracy over masked subwords, exact on any number of ranks."""

import torch
from torch import Tensor
from torchmetrics import Metric

from taiyaku.transfer.masking import Kind


class MaskedWordScores(Metric):
    """The mean loss, and the accuracy in Japanese, in English and on English pronouns."""

    full_state_update = False
    loss: Tensor
    right: Tensor
    masked: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("loss", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("right", torch.zeros(len(Kind), dtype=torch.long), dist_reduce_fx="sum")
        self.add_state("masked", torch.zeros(len(Kind), dtype=torch.long), dist_reduce_fx="sum")

    def update(self, losses: Tensor, right: Tensor, kinds: Tensor) -> None:
        """All three are `[M]`, one entry for each masked subword."""
        self.loss += losses.float().sum()
        self.right.index_add_(0, kinds, right.long())
        self.masked.index_add_(0, kinds, torch.ones_like(kinds))

    def compute(self) -> dict[str, Tensor]:
        groups = {
            "ja": [Kind.JAPANESE],
            "en": [Kind.ENGLISH, Kind.PRONOUN],
            "pronoun": [Kind.PRONOUN],
        }
        scores = {"loss": self.loss / self.masked.sum().clamp(min=1)}
        for name, kinds in groups.items():
            if masked := self.masked[kinds].sum():
                scores[f"{name}_accuracy"] = self.right[kinds].sum() / masked
        return scores
