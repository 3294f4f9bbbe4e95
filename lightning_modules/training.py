"""What every trained module shares: its optimiser and schedule, versioned checkpoints, and export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torchmetrics import Metric, MetricCollection
from transformers import PreTrainedModel, get_linear_schedule_with_warmup

from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.errors import TaiyakuError
from taiyaku.storage.manifest import FORMAT_VERSIONS


@dataclass
class Optimization:
    """AdamW, with a linear warm-up and a linear decay to zero.

    Attributes:
        learning_rate: The rate at the end of the warm-up.
        new_layer_learning_rate: The rate of CAModel's scorer and of the translation and link decoders; null
            is `learning_rate`.
        effective_batch_size: Examples in one optimiser step, on any number of devices.
        warmup: The share of all steps that warm up.
        weight_decay: Applied to matrices, not to biases and norms.
        betas: Adam's decay rates.
        eps: Adam's epsilon.
        freeze_embeddings: Leave the subword table as it is. It is most of a multilingual encoder's
            parameters, so this saves memory, and much time on a CPU.
    """

    learning_rate: float = 5e-5
    new_layer_learning_rate: float | None = None
    effective_batch_size: int = 8
    warmup: float = 0.1
    weight_decay: float = 0.01
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    freeze_embeddings: bool = False


class TrainedModule(LightningModule):
    """A module that fine-tunes `transformer`, loaded from `encoder`, and leaves a model folder."""

    commands: tuple[str, ...] = ("fit", "validate", "test")
    headline: tuple[str, ...] = ()
    """The endings of the validation metrics that are printed while it trains."""
    monitor: str | None = None
    """The validation metric, higher being better, that picks the exported weights. None picks the last."""

    def __init__(self, encoder: str, transformer: PreTrainedModel, optimizer: Optimization | None) -> None:
        super().__init__()
        self.encoder = encoder
        self.tokenizer = load_tokenizer(encoder)
        self.optimization = optimizer or Optimization()
        if self.optimization.learning_rate < 0 or not 0 <= self.optimization.warmup <= 1:
            raise TaiyakuError("optimizer.learning_rate must not be negative, and optimizer.warmup is from 0 to 1.")
        transformer.get_input_embeddings().requires_grad_(not self.optimization.freeze_embeddings)

    @property
    def data(self) -> Any:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    @property
    def new_layers(self) -> torch.nn.Module:
        """The part that is not pretrained."""
        return torch.nn.Identity()

    def configure_optimizers(self) -> Any:
        settings = self.optimization
        new, new_rate = set(self.new_layers.parameters()), settings.new_layer_learning_rate
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups = [
            {
                "params": [p for p in trained if (p in new, p.ndim > 1) == (is_new, decays)],
                "lr": new_rate if is_new and new_rate is not None else settings.learning_rate,
                "weight_decay": settings.weight_decay * decays,
            }
            for is_new in (False, True)
            for decays in (True, False)
        ]
        optimizer = torch.optim.AdamW(
            groups,
            lr=settings.learning_rate,
            betas=settings.betas,
            eps=settings.eps,
            # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
            fused=self.device.type in ("cpu", "cuda") and not self.trainer.gradient_clip_val,
        )
        steps = self.trainer.estimated_stepping_batches
        if steps in (-1, float("inf")):
            raise TaiyakuError("The learning rate decays to an end: set --trainer.max_epochs or --trainer.max_steps.")
        schedule = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), int(steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_train_start(self) -> None:
        if self.device.type == "cpu":
            keep_freed_memory()

    def on_train_batch_start(self, batch: object, batch_idx: int) -> None:
        """Dropout follows from the seed and the batch's place, so a resumed run draws what an unbroken one does."""
        place = self.data.seed, self.global_step, batch_idx % self.trainer.accumulate_grad_batches, self.global_rank
        torch.manual_seed(int(np.random.SeedSequence(place).generate_state(1)[0]))

    def log_scores(self, stage: str, metric: Metric | MetricCollection) -> None:
        """Log an epoch's scores, gathered from every rank, and start the metric afresh."""
        self.log_dict({f"{stage}/{name}": value for name, value in metric.compute().items()})
        metric.reset()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["taiyaku_format_version"] = FORMAT_VERSIONS["checkpoint"]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        shapes = {name: weight.shape for name, weight in checkpoint["state_dict"].items()}
        if shapes != {name: weight.shape for name, weight in self.state_dict().items()}:
            raise TaiyakuError("The checkpoint is of another model. Use the config.yaml of the run that made it.")

    def export(self, folder: Path, settings: dict[str, Any]) -> None:
        """Write a model folder, recording the run's `settings`."""
        raise NotImplementedError
