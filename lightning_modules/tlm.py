"""Masked and translation language modelling as a LightningModule."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import Metric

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
        self.scores = nn.ModuleDict({f"{stage}_": MaskedWordScores() for stage in ("train", "val", "test")})

    def _metric(self, stage: str) -> Metric:
        metric = self.scores[f"{stage}_"]
        assert isinstance(metric, Metric)
        return metric

    def _losses(self, batch: MaskedBatch, stage: str) -> Tensor:
        logits = self.model(batch)
        losses = F.cross_entropy(logits, batch.labels, reduction="none")
        if batch.weight:
            self._metric(stage).update(losses.detach(), logits.argmax(1) == batch.labels, batch.kinds)
        return losses

    def _log_epoch(self, stage: str) -> None:
        metric = self._metric(stage)
        self.log_dict({f"{stage}/{name}": value for name, value in metric.compute().items()})
        metric.reset()

    def training_step(self, batch: MaskedBatch) -> Tensor:
        losses = self._losses(batch, "train")
        self.log("loss", losses.sum() / max(len(losses), 1), prog_bar=True, batch_size=1)
        return losses.sum() * batch.weight

    def validation_step(self, batch: MaskedBatch) -> None:
        self._losses(batch, "val")

    def test_step(self, batch: MaskedBatch) -> None:
        self._losses(batch, "test")

    def on_train_epoch_end(self) -> None:
        self._log_epoch("train")

    def on_validation_epoch_end(self) -> None:
        self._log_epoch("val")

    def on_test_epoch_end(self) -> None:
        self._log_epoch("test")

    def export(self, folder: Path, settings: dict[str, Any]) -> None:
        self.model.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        write_manifest(folder, "masked_lm", settings)
