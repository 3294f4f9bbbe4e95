"""Masked and translation language modelling as a LightningModule."""

from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn import functional as F

from taiyaku.encoders.loading import load_masked_lm
from taiyaku.lightning_modules.training import Optimization, TrainedModule
from taiyaku.storage.manifest import write_manifest
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch
from taiyaku.transfer.metrics import MaskedWordScores


class TLMModule(TrainedModule):
    """Predicts masked subwords. The DataModule's `task` decides between `mlm`, `tlm` and `tlm_pr`."""

    headline = ("loss", "accuracy")

    def __init__(self, encoder: str, optimizer: Optimization | None = None) -> None:
        """
        Args:
            encoder: A Hugging Face name or a model folder.
            optimizer: The optimiser's settings.
        """
        transformer = load_masked_lm(encoder)
        super().__init__(encoder, transformer, optimizer)
        self.model = MaskedLanguageModel(transformer)
        self.train_scores, self.held_out_scores = MaskedWordScores(), MaskedWordScores()

    def _losses(self, batch: MaskedBatch, scores: MaskedWordScores) -> Tensor:
        logits = self.model(batch)
        losses = F.cross_entropy(logits, batch.labels, reduction="none")
        if batch.weight:
            scores.update(losses.detach(), logits.argmax(1) == batch.labels, batch.kinds)
        return losses

    def training_step(self, batch: MaskedBatch) -> Tensor:
        losses = self._losses(batch, self.train_scores)
        self.log("loss", losses.sum() / max(len(losses), 1), prog_bar=True, batch_size=1)
        return losses.sum() * batch.weight

    def validation_step(self, batch: MaskedBatch) -> None:
        self._losses(batch, self.held_out_scores)

    test_step = validation_step

    def on_train_epoch_end(self) -> None:
        self.log_scores("train", self.train_scores)

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val", self.held_out_scores)

    def on_test_epoch_end(self) -> None:
        self.log_scores("test", self.held_out_scores)

    def export(self, folder: Path, settings: dict[str, Any]) -> None:
        self.model.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        write_manifest(folder, "masked_lm", settings)
