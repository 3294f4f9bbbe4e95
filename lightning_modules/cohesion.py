"""CAModel as a LightningModule."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback
from torch import nn

from taiyaku.cohesion.analysis import analyze
from taiyaku.cohesion.batches import CohesionBatch, DocumentBlock
from taiyaku.cohesion.metrics import CohesionScores
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.output import AnalysedBlock
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.collapse import CollapseGuard
from taiyaku.lightning_modules.training import Optimization, TrainedModule


class CohesionModule(TrainedModule):
    """Verbal and nominal predicates' arguments, bridging and coreference, trained jointly."""

    commands = ("fit", "validate", "test", "predict")
    formats = ("knp", "jsonl")
    headline = ("zero_f1", "all/f1")
    monitor = "val/zero_f1"

    def __init__(self, encoder: str, patience: int | None = None, optimizer: Optimization | None = None) -> None:
        """
        Args:
            encoder: A Hugging Face name, a model folder, or the model folder of a trained analyser.
            patience: The step by which learning must have begun; null is a quarter of the run and at
                least 200, and 0 turns the check off.
            optimizer: The optimiser's settings.
        """
        model = CAModel.load(encoder)
        super().__init__(encoder, model.transformer, optimizer)
        self.model = model
        self.patience = patience

    @property
    def identity(self) -> object:
        return model_identity(self.encoder)

    @property
    def new_layers(self) -> nn.Module:
        return self.model.scorer

    def configure_callbacks(self) -> list[Callback]:
        return [] if self.patience == 0 else [CollapseGuard(self.patience)]

    def setup(self, stage: str) -> None:
        self.scores = CohesionScores(self.data.names)
        self.model.trained |= stage == "fit"

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self.model.trained = True

    def on_predict_start(self) -> None:
        if not self.model.trained:
            raise TaiyakuError(
                f"{self.encoder} is not a trained analyser. Train one with fit, then give --model.encoder RUN/model."
            )

    on_validation_start = on_test_start = on_predict_start

    def training_step(self, batch: CohesionBatch) -> dict[str, Any]:
        log_probabilities = self.model(batch)
        losses = -log_probabilities[batch.labels]
        self.log("loss", losses.sum() / max(len(losses), 1), prog_bar=True, batch_size=1)
        return {"loss": losses.sum() * batch.weight, "log_probabilities": log_probabilities.detach()}

    def validation_step(self, batch: DocumentBlock) -> None:
        analyses = analyze(self.model, batch.windows, self.data.batch_size)
        for corpus, analysis in zip(batch.corpora, analyses, strict=True):
            self.scores.update(corpus, analysis)

    test_step = validation_step

    def predict_step(self, batch: DocumentBlock) -> AnalysedBlock:
        return AnalysedBlock(batch.index, batch.sources, analyze(self.model, batch.windows, self.data.batch_size))

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val", self.scores)

    def on_test_epoch_end(self) -> None:
        self.log_scores("test", self.scores)

    def export(self, folder: Path, settings: dict[str, Any]) -> None:
        self.model.save(folder, self.tokenizer, settings)
