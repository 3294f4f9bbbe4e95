"""CAModel as a LightningModule."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback
from torch import Tensor, nn

from taiyaku.cohesion.analysis import analyze
from taiyaku.cohesion.batches import CohesionBatch, CohesionCollator, DocumentBlock
from taiyaku.cohesion.design import KIND, Design
from taiyaku.cohesion.metrics import CohesionScores
from taiyaku.cohesion.model import CAModel, summed_loss
from taiyaku.cohesion.output import AnalysedBlock
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import model_identity
from taiyaku.encoders.pruning import take_widths
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.collapse import CollapseGuard
from taiyaku.lightning_modules.training import Optimization, TrainedModule


def _documents(batch: CohesionBatch | DocumentBlock) -> DocumentBlock:
    block = batch if isinstance(batch, DocumentBlock) else batch.documents
    if block is None:
        raise TaiyakuError(
            "Scoring and prediction need whole documents. "
            "Make the batch with the module's collator."
        )
    return block


class CohesionModule(TrainedModule):
    """Verbal and nominal predicates' arguments, bridging and coreference, trained jointly.

    Its batch is a `CohesionBatch`, which `collator()` makes of `Document`s. A `DocumentBlock` is
    enough to score.
    """

    kind = KIND
    commands = ("fit", "validate", "test", "predict")
    formats = ("knp", "jsonl")
    headline = ("zero_f1", "all/f1")
    monitor = "val/zero_f1"

    def __init__(
        self,
        encoder: str,
        patience: int | None = None,
        optimizer: Optimization | None = None,
        compute_path: ComputePath | None = None,
        design: Design | None = None,
        null_penalty: float | None = None,
        na_penalty: float | None = None,
    ) -> None:
        """
        Args:
            encoder: A Hugging Face name, a model folder, or a trained analyser such as
                taiyaku:analyzer.
            patience: The step by which learning must have begun; null is a quarter of the run and
                at least 200, and 0 turns the check off.
            optimizer: The optimiser's settings.
            compute_path: Compute as suits a CPU or a GPU; null follows the device.
            design: paper or compact; null is a trained analyser's own, and otherwise paper.
            null_penalty: Taken from the log-probability of "no referent", to trade precision for
                recall; null is a trained analyser's own, and otherwise 0.
            na_penalty: The same for coreference, which `null_penalty` leaves alone.
        """
        model = CAModel.load(str(encoder), compute_path, design)
        super().__init__(encoder, model.transformer, optimizer, compute_path)
        self.model = model
        self._penalties = {"null_penalty": null_penalty, "na_penalty": na_penalty}
        model.set_penalties(self._penalties)
        # Their gradient would have to pass through every layer.
        model.scorer.special_tokens.requires_grad_(not self.optimization.first_adapted_layer)
        self.patience = patience
        self.scores: CohesionScores | None = None
        self.freeze_unused(model.transformer, lambda tokens: encode(model.transformer, tokens))

    def collator(self, max_tokens: int | None = None) -> CohesionCollator:
        collator = self.model.collator
        return replace(collator, max_tokens=max_tokens or collator.max_tokens)

    @property
    def identity(self) -> object:
        return model_identity(self.encoder), self.model.penalties

    @property
    def new_layers(self) -> nn.Module:
        return self.model.scorer

    def configure_callbacks(self) -> list[Callback]:
        callbacks = super().configure_callbacks()
        if self.patience != 0:
            callbacks.append(CollapseGuard(self.patience))
        return callbacks

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self.model.trained |= stage == "fit"

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["taiyaku_max_tokens"] = self.model.collator.max_tokens
        checkpoint["taiyaku_penalties"] = self.model.penalties

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # A checkpoint holds every weight, so it outlives the pruning of the shipped analyser that
        # its run began with.
        model = self.model
        if take_widths(model.transformer, self, checkpoint["state_dict"]):
            self.base = None
        super().on_load_checkpoint(checkpoint)
        model.trained = True
        model.collator.max_tokens = checkpoint.get("taiyaku_max_tokens", model.collator.max_tokens)
        # Earlier checkpoints have their penalties among the settings. Those given here come first.
        settings = checkpoint.get("hyper_parameters", {})
        model.set_penalties(checkpoint.get("taiyaku_penalties", settings))
        model.set_penalties(self._penalties)

    def on_predict_start(self) -> None:
        if not self.model.trained:
            raise TaiyakuError(
                f"{self.encoder} is not a trained analyser. "
                "Train one with fit, then give --model.encoder RUN/model."
            )

    def forward(self, batch: CohesionBatch) -> Tensor:
        """The log-probabilities `[Q, C]` of `batch.referents`."""
        return self.model(batch)

    def training_step(self, batch: CohesionBatch) -> dict[str, Any]:
        self.model.collator.max_tokens = batch.max_tokens
        log_probabilities = self(batch)
        loss = summed_loss(batch, log_probabilities) * batch.weight
        self.log_losses(loss=loss)
        return {"loss": loss, "log_probabilities": log_probabilities.detach()}

    def predict_step(self, batch: CohesionBatch | DocumentBlock) -> AnalysedBlock:
        block = _documents(batch)
        analyses = analyze(self.model, block.windows, block.batch_size)
        return AnalysedBlock(block.index, block.sources, analyses)

    def validation_step(self, batch: CohesionBatch | DocumentBlock) -> None:
        block = _documents(batch)
        self.scores = self.scores or CohesionScores(block.corpus_names).to(self.device)
        self.scores.update(block.corpora, analyze(self.model, block.windows, block.batch_size))

    def on_validation_epoch_end(self) -> None:
        if self.scores:
            self.log_scores("test" if self.trainer.testing else "val", self.scores)
        self.scores = None

    on_validation_start = on_test_start = on_predict_start
    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def save_weights(self, folder: Path) -> dict[str, Any]:
        return self.model.save(folder, self.base)
