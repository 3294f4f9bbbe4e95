"""CAModel as a LightningModule."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback
from torch import Tensor, nn

from taiyaku.cohesion.analysis import analyze
from taiyaku.cohesion.batches import CohesionBatch, CohesionCollator, DocumentBlock
from taiyaku.cohesion.design import KIND, Design
from taiyaku.cohesion.metrics import CohesionScores
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.output import AnalysedBlock
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.loading import model_identity
from taiyaku.encoders.pruning import take_widths
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.collapse import CollapseGuard
from taiyaku.lightning_modules.training import Optimization, TrainedModule

_PENALTIES = "null_penalty", "na_penalty"


def _documents(batch: CohesionBatch | DocumentBlock) -> DocumentBlock:
    block = batch if isinstance(batch, DocumentBlock) else batch.documents
    if block is None:
        raise TaiyakuError(
            "Scoring and prediction need whole documents. Make the batch with the module's collator."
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
        given = {"null_penalty": null_penalty, "na_penalty": na_penalty}
        self._given_penalties = {name: value for name, value in given.items() if value is not None}
        self._take_penalties({})
        # Their gradient would have to pass through every layer.
        model.scorer.special_tokens.requires_grad_(not self.optimization.first_adapted_layer)
        self.patience = patience
        self.scores: CohesionScores | None = None
        self.freeze_unused(model.transformer, lambda tokens: encode(model.transformer, tokens))

    def _take_penalties(self, trained: dict[str, Any]) -> None:
        """Those that were given here come before those that a checkpoint was `trained` with."""
        for name in _PENALTIES:
            if (value := self._given_penalties.get(name, trained.get(name))) is not None:
                setattr(self.model, name, value)

    def collator(self, max_tokens: int | None = None) -> CohesionCollator:
        return self.model.collator(max_tokens)

    @property
    def identity(self) -> object:
        own = model_identity(self.encoder)
        penalties = (self.model.null_penalty, self.model.na_penalty)
        return (own, penalties) if any(penalties) else own

    @property
    def new_layers(self) -> nn.Module:
        return self.model.scorer

    def configure_callbacks(self) -> list[Callback]:
        return super().configure_callbacks() + (
            [CollapseGuard(self.patience)] if self.patience != 0 else []
        )

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self.model.trained |= stage == "fit"

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["taiyaku_max_tokens"] = self.model.max_tokens
        checkpoint["taiyaku_penalties"] = {name: getattr(self.model, name) for name in _PENALTIES}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # A checkpoint holds every weight, so it outlives the pruning of the shipped analyser that
        # its run began with.
        saved = checkpoint["state_dict"]
        shapes = {
            weight: saved[name].shape for name, weight in self.named_parameters() if name in saved
        }
        if take_widths(self.model.transformer, shapes):
            self.base = None
        super().on_load_checkpoint(checkpoint)
        self.model.trained = True
        self.model.max_tokens = checkpoint.get("taiyaku_max_tokens", self.model.max_tokens)
        self._take_penalties(
            checkpoint.get("taiyaku_penalties") or checkpoint.get("hyper_parameters", {})
        )

    def on_predict_start(self) -> None:
        if not self.model.trained:
            raise TaiyakuError(
                f"{self.encoder} is not a trained analyser. Train one with fit, then give --model.encoder RUN/model."
            )

    on_validation_start = on_test_start = on_predict_start

    def forward(self, batch: CohesionBatch) -> Tensor:
        """The log-probabilities `[Q, C]` of `batch.referents`."""
        return self.model(batch)

    def training_step(self, batch: CohesionBatch) -> dict[str, Any]:
        self.model.max_tokens = batch.max_tokens
        log_probabilities = self(batch)
        loss = self.model.summed_loss(batch, log_probabilities) * batch.weight
        self.log_losses(loss=loss)
        return {"loss": loss, "log_probabilities": log_probabilities.detach()}

    def validation_step(self, batch: CohesionBatch | DocumentBlock) -> None:
        block = _documents(batch)
        if self.scores is None:
            self.scores = CohesionScores(block.corpus_names).to(self.device)
        for corpus, analysis in zip(
            block.corpora, analyze(self.model, block.windows, block.batch_size), strict=True
        ):
            self.scores.update(corpus, analysis)

    test_step = validation_step

    def predict_step(self, batch: CohesionBatch | DocumentBlock) -> AnalysedBlock:
        block = _documents(batch)
        return AnalysedBlock(
            block.index, block.sources, analyze(self.model, block.windows, block.batch_size)
        )

    def _log_epoch(self, stage: str) -> None:
        if self.scores is not None:
            self.log_scores(stage, self.scores)
        self.scores = None

    def on_validation_epoch_end(self) -> None:
        self._log_epoch("val")

    def on_test_epoch_end(self) -> None:
        self._log_epoch("test")

    def save_weights(self, folder: Path) -> dict[str, Any]:
        return self.model.save(folder, self.base)
