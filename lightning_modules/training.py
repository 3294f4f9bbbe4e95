"""What every trained module shares: its settings, versioned checkpoints, logging and export."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule
from torch import Tensor
from torchmetrics import Metric, MetricCollection
from transformers import PreTrainedModel

from taiyaku.encoders.adapters import Adapters
from taiyaku.encoders.families import has_bert_layers
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path
from taiyaku.encoders.linear import train_in_integers
from taiyaku.encoders.loading import adapt, load_subwords
from taiyaku.encoders.packed import Packed
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.introduction import Introduction
from taiyaku.lightning_modules.cluster import refuse_sharding
from taiyaku.lightning_modules.optimization import (
    Optimization,
    follow_new_settings,
    scheduled_optimizer,
    set_accumulation,
)
from taiyaku.storage.manifest import FORMAT_VERSIONS, check_version
from taiyaku.storage.model_folder import write_model_folder
from taiyaku.workers import global_seed

__all__ = ["Optimization", "TrainedModule"]


def _parameters_behind(output: Tensor) -> set[Tensor]:
    seen: set[Any] = set()
    waiting = [output.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {node.variable for node in seen if hasattr(node, "variable")}


class TrainedModule(LightningModule):
    """A module that fine-tunes `transformer`, loaded from `encoder`, and leaves a model folder."""

    kind: str
    """The kind of its model folder."""
    commands: tuple[str, ...] = ("fit", "validate", "test")
    headline: tuple[str, ...] = ()
    """The endings of the validation metrics that are printed while it trains."""
    monitor: str | None = None
    """The validation metric, higher being better, that picks the exported weights. None picks the last."""

    def __init__(
        self,
        encoder: str,
        transformer: PreTrainedModel,
        optimizer: Optimization | dict[str, Any] | None,
        compute_path: ComputePath | None,
    ) -> None:
        super().__init__()
        self.encoder, self.compute_path = str(encoder), compute_path
        self.subwords = load_subwords(self.encoder)
        self.tokenizer = self.subwords.tokenizer
        self.optimization = Optimization(**optimizer) if isinstance(optimizer, dict) else optimizer or Optimization()
        transformer.get_input_embeddings().requires_grad_(not self.optimization.freeze_embeddings)
        self.base: str | None = None
        """The public encoder that only adapters change, if there is one."""
        if rank := self.optimization.adapter_rank:
            self.base = adapt(transformer, self.encoder, Adapters(rank, self.optimization.first_adapted_layer))
        if self.optimization.int8:
            train_in_integers(transformer.base_model)
        if self.optimization.gradient_checkpointing:
            if not transformer.supports_gradient_checkpointing:
                raise TaiyakuError(f"{encoder} has no gradient checkpointing. Lower data.batch_size instead.")
            # Newer releases of transformers have renamed it.
            getattr(transformer, "activation_checkpointing_enable", transformer.gradient_checkpointing_enable)()
            # It would send gradients through the layers below the adapters, which the checkpoints do not need.
            transformer.disable_input_require_grads()
        self._planned: list[dict[str, Any]] = []
        self._has_new_settings = False
        self.save_hyperparameters(ignore=["transformer"])
        # A checkpoint holds plain values only, so that opening one runs no code.
        self.save_hyperparameters({"encoder": self.encoder, "optimizer": asdict(self.optimization)})

    def freeze_unused(self, transformer: PreTrainedModel, run: Callable[[Packed], Tensor]) -> None:
        """Freeze what `run` does not reach, such as LUKE's entity layers: DDP would wait for their gradients."""
        if not has_bert_layers(transformer.config):
            with torch.enable_grad():
                used = _parameters_behind(run(Packed.of([np.array([self.subwords.cls, self.subwords.sep])])))
            for parameter in transformer.parameters():
                parameter.requires_grad_(parameter in used)

    @property
    def new_layers(self) -> torch.nn.Module:
        """The part that is not pretrained."""
        return torch.nn.Identity()

    @property
    def learning_rate(self) -> float:
        """The optimiser's, under the name that Lightning's `Tuner` looks for."""
        return self.optimization.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        own = {name: value for name, value in (self.optimization.init_args or {}).items() if name != "lr"}
        self.optimization = replace(self.optimization, learning_rate=rate, init_args=own or None)
        self.hparams["optimizer"] = asdict(self.optimization)

    def collator(self) -> Any:
        """What makes the module's batch of plain examples."""
        raise NotImplementedError

    def configure_callbacks(self) -> list[Callback]:
        return [Introduction(self.collator, self.optimization.effective_batch_size)]

    def setup(self, stage: str) -> None:
        refuse_sharding(self.trainer.strategy)
        if self._compiler_ctx:
            raise TaiyakuError(
                "torch.compile would compile again for nearly every batch, since sequences are packed without "
                "padding. Give the Trainer the module itself."
            )

    def configure_optimizers(self) -> Any:
        set_accumulation(self.trainer, self.optimization.effective_batch_size)
        chosen = scheduled_optimizer(self, self.new_layers, self.optimization, self.trainer)
        self._planned = [
            {key: group[key] for key in group.keys() - {"params"}} for group in chosen["optimizer"].param_groups
        ]
        return chosen

    def on_train_start(self) -> None:
        if self._has_new_settings:
            follow_new_settings(self.trainer, self._planned)
        self._has_new_settings = False

    def on_train_batch_start(self, batch: object, batch_idx: int) -> None:
        """Dropout follows from the seed and the batch's place, so a resumed run draws what an unbroken one does."""
        place = global_seed(), self.global_step, batch_idx % self.trainer.accumulate_grad_batches, self.global_rank
        torch.manual_seed(int(np.random.SeedSequence(place).generate_state(1)[0]))

    def log_losses(self, **losses: Tensor) -> None:
        """Lightning reads a progress bar's values after every batch, which would stall a GPU."""
        self.log_dict(losses, prog_bar=not takes_gpu_path(self.compute_path, self.device), batch_size=1)

    def log_scores(self, stage: str, metric: Metric | MetricCollection) -> None:
        """Log an epoch's scores, which every rank gathers alike, and start the metric afresh."""
        scores = {f"{stage}/{name}": value for name, value in metric.compute().items()}
        self.log_dict(scores, sync_dist=True, reduce_fx="max")
        metric.reset()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["taiyaku_format_version"] = FORMAT_VERSIONS["checkpoint"]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        check_version("The checkpoint", "checkpoint", checkpoint.get("taiyaku_format_version", 1))
        shapes = {name: weight.shape for name, weight in checkpoint["state_dict"].items()}
        if shapes != {name: weight.shape for name, weight in self.state_dict().items()}:
            raise TaiyakuError("The checkpoint is of another model. Use the config.yaml of the run that made it.")
        if self._trainer and self.trainer.state.fn == "fit":
            self._prepare_to_go_on(checkpoint)

    def _prepare_to_go_on(self, checkpoint: dict[str, Any]) -> None:
        """A checkpoint holds the optimiser's settings beside its state, and Lightning would restore both."""
        if "optimizer_states" not in checkpoint:
            raise TaiyakuError(
                "This checkpoint holds weights alone, as best.ckpt does. Go on from last.ckpt, or start from the "
                "run's model with --model.encoder RUN/model."
            )
        saved = checkpoint.get("hyper_parameters", {}).get("optimizer")
        earlier, now = Optimization(**saved or {}), self.optimization
        counts = [
            sum(len(group["params"]) for group in state["param_groups"]) for state in checkpoint["optimizer_states"]
        ]
        trained = sum(parameter.requires_grad for parameter in self.parameters())
        if earlier.optimizer_class() is not now.optimizer_class() or counts != [trained]:
            raise TaiyakuError(
                "The checkpoint is of another optimiser, or of a run that froze other weights. Keep those settings, or "
                "start from that run's model with --model.encoder RUN/model."
            )
        if saved != asdict(now):
            self._has_new_settings, checkpoint["lr_schedulers"] = True, []

    def save_weights(self, folder: Path) -> dict[str, Any]:
        """Write the encoder and any new layers, and give what the manifest must record of them."""
        raise NotImplementedError

    def export(self, folder: str | Path, settings: dict[str, Any] | None = None) -> None:
        """Write a model folder that any later stage takes as its encoder, with the run's `settings` as a record."""

        def write(draft: Path) -> dict[str, Any]:
            records = self.save_weights(draft)
            if "base" not in records:
                self.tokenizer.save_pretrained(draft)
            return records | {"frame": [self.subwords.cls, self.subwords.sep]}

        if self._trainer is None or self.trainer.is_global_zero:
            write_model_folder(Path(folder).expanduser(), self.kind, settings or {}, write)
