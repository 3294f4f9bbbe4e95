"""Masked and translation language modelling as a LightningModule."""

from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn import functional as F

from taiyaku.encoders.adapters import without_adapters
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import load_masked_lm
from taiyaku.lightning_modules.training import Optimization, TrainedModule
from taiyaku.transfer.collators import MaskingCollator
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch, Masker
from taiyaku.transfer.metrics import MaskedWordScores


class TLMModule(TrainedModule):
    """Predicts masked subwords. The DataModule's `task` decides between `mlm`, `tlm` and `tlm_pr`.

    Its batch is a `MaskedBatch`, which `collator()` makes of (Japanese, English) strings.
    """

    kind = "masked_lm"
    headline = ("loss", "accuracy")

    def __init__(
        self,
        encoder: str,
        optimizer: Optimization | None = None,
        compute_path: ComputePath | None = None,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            optimizer: The optimiser's settings.
            compute_path: Compute as suits a CPU or a GPU; null follows the device.
        """
        transformer = load_masked_lm(encoder)
        super().__init__(encoder, transformer, optimizer, compute_path)
        self.model = MaskedLanguageModel(transformer, compute_path)
        self.freeze_unused(transformer, lambda tokens: self.model.logits(self.model.encode(tokens)))
        self.train_scores = MaskedWordScores()
        self.held_out_scores = MaskedWordScores()

    def collator(self, **options: Any) -> MaskingCollator:
        """`options` are those of `Masker`."""
        return MaskingCollator(Masker(self.subwords, **options), MaskedBatch.of)

    def forward(self, batch: MaskedBatch) -> Tensor:
        """The logits `[M, V]` of the M masked subwords."""
        return self.model(batch)

    def _losses(self, batch: MaskedBatch, scores: MaskedWordScores) -> Tensor:
        logits = self(batch)
        losses = F.cross_entropy(logits, batch.labels, reduction="none")
        if batch.weight:
            scores.update(losses.detach(), logits.argmax(1) == batch.labels, batch.kinds)
        return losses

    def training_step(self, batch: MaskedBatch) -> Tensor:
        loss = self._losses(batch, self.train_scores).sum() * batch.weight
        self.log_losses(loss=loss)
        return loss

    def validation_step(self, batch: MaskedBatch) -> None:
        self._losses(batch, self.held_out_scores)

    test_step = validation_step

    def on_train_epoch_end(self) -> None:
        self.log_scores("train", self.train_scores)

    def on_validation_epoch_end(self) -> None:
        self.log_scores("test" if self.trainer.testing else "val", self.held_out_scores)

    on_test_epoch_end = on_validation_epoch_end

    def save_weights(self, folder: Path) -> dict[str, Any]:
        without_adapters(self.model.transformer).save_pretrained(folder)
        return {}
