"""What every trained module shares: its settings, versioned checkpoints, logging and export."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.utilities.seed import isolate_rng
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
from taiyaku.lightning_modules.cluster import refuse_mixed_precisions, refuse_sharding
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


def _with_own_random_numbers(training_step: Callable[..., Any]) -> Callable[..., Any]:
    """The step draws from its batch's seed, and leaves torch's generators as they were for everyone
    else.
    """

    @wraps(training_step)
    def seeded_step(module: "TrainedModule", *arguments: Any, **options: Any) -> Any:
        seed = module._dropout_seed
        module._dropout_seed = None
        if seed is None:
            return training_step(module, *arguments, **options)
        with isolate_rng():
            torch.manual_seed(seed)
            return training_step(module, *arguments, **options)

    return seeded_step


class TrainedModule(LightningModule):
    """A module that fine-tunes `transformer`, loaded from `encoder`, and leaves a model folder."""

    kind: str
    """The kind of its model folder."""
    commands: tuple[str, ...] = ("fit", "validate", "test")
    headline: tuple[str, ...] = ()
    """The endings of the validation metrics that are printed while it trains."""
    monitor: str | None = None
    """The validation metric, higher being better, that picks the exported weights.

    None picks the last.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "training_step" in vars(cls):
            cls.training_step = _with_own_random_numbers(cls.training_step)  # type: ignore[method-assign]

    def __init__(
        self,
        encoder: str,
        transformer: PreTrainedModel,
        optimizer: Optimization | dict[str, Any] | None,
        compute_path: ComputePath | None,
    ) -> None:
        super().__init__()
        self.encoder = str(encoder)
        self.compute_path = compute_path
        self.subwords = load_subwords(self.encoder)
        self.tokenizer = self.subwords.tokenizer
        self.optimization = (
            Optimization(**optimizer)
            if isinstance(optimizer, dict)
            else optimizer or Optimization()
        )
        transformer.get_input_embeddings().requires_grad_(not self.optimization.freeze_embeddings)
        self.base: str | None = None
        """The public encoder that only adapters change, if there is one."""
        if rank := self.optimization.adapter_rank:
            self.base = adapt(
                transformer, self.encoder, Adapters(rank, self.optimization.first_adapted_layer)
            )
        if self.optimization.int8:
            train_in_integers(transformer.base_model)
        if self.optimization.gradient_checkpointing:
            if not transformer.supports_gradient_checkpointing:
                raise TaiyakuError(
                    f"{encoder} has no gradient checkpointing. Lower data.batch_size instead."
                )
            # Newer releases of transformers have renamed it.
            getattr(
                transformer,
                "activation_checkpointing_enable",
                transformer.gradient_checkpointing_enable,
            )()
            # It would send gradients through the layers below the adapters, which the checkpoints
            # do not need.
            transformer.disable_input_require_grads()
        self._losses_of_step: dict[str, list[Tensor]] = defaultdict(list)
        self._dropout_seed: int | None = None
        self._configured_with: Optimization | None = None
        self._has_new_settings = False
        self.save_hyperparameters(ignore=["transformer"])
        # A checkpoint holds plain values only, so that opening one runs no code.
        self.save_hyperparameters({"encoder": self.encoder, "optimizer": asdict(self.optimization)})

    def freeze_unused(self, transformer: PreTrainedModel, run: Callable[[Packed], Tensor]) -> None:
        """Freeze what `run` does not reach, such as LUKE's entity layers: DDP would wait for their
        gradients.
        """
        if not has_bert_layers(transformer.config):
            with torch.enable_grad():
                used = _parameters_behind(
                    run(Packed.of([np.array([self.subwords.cls, self.subwords.sep])]))
                )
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
        own = {
            name: value
            for name, value in (self.optimization.init_args or {}).items()
            if name != "lr"
        }
        self.optimization = replace(self.optimization, learning_rate=rate, init_args=own or None)
        self.hparams["optimizer"] = asdict(self.optimization)

    def collator(self) -> Any:
        """What makes the module's batch of plain examples."""
        raise NotImplementedError

    def configure_callbacks(self) -> list[Callback]:
        return [Introduction(self.collator, self.optimization.effective_batch_size)]

    def setup(self, stage: str) -> None:
        refuse_sharding(self.trainer.strategy)
        if stage == "fit":
            refuse_mixed_precisions(self.trainer)
        if self._compiler_ctx:
            raise TaiyakuError(
                "torch.compile would compile again for nearly every batch, since sequences are packed without "
                "padding. Give the Trainer the module itself."
            )

    def configure_optimizers(self) -> Any:
        set_accumulation(self.trainer, self.optimization.effective_batch_size)
        self._configured_with = self.optimization
        return scheduled_optimizer(self, self.new_layers, self.optimization, self.trainer)

    def _follow_new_settings(self) -> None:
        """They may differ from a checkpoint's, and a LearningRateFinder sets the rate after the
        optimiser is made.
        """
        if self._has_new_settings or self._configured_with not in (None, self.optimization):
            follow_new_settings(self, self.new_layers, self.optimization, self.trainer)
            self._has_new_settings, self._configured_with = False, self.optimization

    on_train_start = on_train_epoch_start = _follow_new_settings

    def on_train_batch_start(self, batch: object, batch_idx: int) -> None:
        """Dropout follows from the seed and the batch's place, so a resumed run draws what an
        unbroken one does.
        """
        microbatch = batch_idx % self.trainer.accumulate_grad_batches
        place = global_seed(), self.global_step, microbatch, self.global_rank
        self._dropout_seed = int(np.random.SeedSequence(place).generate_state(1)[0])
        if microbatch == 0:
            self._losses_of_step.clear()

    def log_losses(self, **losses: Tensor) -> None:
        """Note a batch's weighted losses.

        Their mean over a step's batches and ranks is logged as the step's.
        """
        for name, loss in losses.items():
            self._losses_of_step[name].append(loss.detach())

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        means = {name: torch.stack(losses).mean() for name, losses in self._losses_of_step.items()}
        # Lightning reads a progress bar's values after every batch, which would stall a GPU.
        self.log_dict(
            means,
            prog_bar=not takes_gpu_path(self.compute_path, self.device),
            batch_size=1,
            sync_dist=True,
        )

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
            raise TaiyakuError(
                "The checkpoint is of another model. Use the config.yaml of the run that made it."
            )
        if self._trainer and self.trainer.state.fn == "fit":
            self._prepare_to_go_on(checkpoint)

    def _prepare_to_go_on(self, checkpoint: dict[str, Any]) -> None:
        """A checkpoint holds the optimiser's settings beside its state, and Lightning would restore
        both.
        """
        if "optimizer_states" not in checkpoint:
            raise TaiyakuError(
                "This checkpoint holds weights alone, as best.ckpt does. Go on from last.ckpt, or start from the "
                "run's model with --model.encoder RUN/model."
            )
        saved = checkpoint.get("hyper_parameters", {}).get("optimizer")
        earlier = Optimization(**saved or {})
        now = self.optimization
        counts = [
            sum(len(group["params"]) for group in state["param_groups"])
            for state in checkpoint["optimizer_states"]
        ]
        trained = sum(parameter.requires_grad for parameter in self.parameters())
        if earlier.optimizer_class() is not now.optimizer_class() or counts != [trained]:
            raise TaiyakuError(
                "The checkpoint is of another optimiser, or of a run that froze other weights. Keep those settings, or "
                "start from that run's model with --model.encoder RUN/model."
            )
        if saved != asdict(now):
            self._has_new_settings = True
            checkpoint["lr_schedulers"] = []

    def save_weights(self, folder: Path) -> dict[str, Any]:
        """Write the encoder and any new layers, and give what the manifest must record of them."""
        raise NotImplementedError

    def export(self, folder: str | Path, settings: dict[str, Any] | None = None) -> None:
        """Write a model folder that any later stage takes as its encoder, with the run's `settings`
        as a record.
        """

        def write(draft: Path) -> dict[str, Any]:
            records = self.save_weights(draft)
            if "base" not in records:
                self.tokenizer.save_pretrained(draft)
            return records | {"frame": [self.subwords.cls, self.subwords.sep]}

        if self._trainer is None or self.trainer.is_global_zero:
            write_model_folder(Path(folder).expanduser(), self.kind, settings or {}, write)
