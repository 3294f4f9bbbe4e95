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
from taiyaku.lightning_modules.optimization import Optimization, set_accumulation
from taiyaku.storage.manifest import FORMAT_VERSIONS, check_version
from taiyaku.storage.model_folder import write_model_folder
from taiyaku.workers import global_seed


def _parameters_behind(output: Tensor) -> set[Tensor]:
    seen: set[Any] = set()
    waiting = [output.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {node.variable for node in seen if hasattr(node, "variable")}


def _shapes(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in weights.items()}


def _seeded(training_step: Callable[..., Any]) -> Callable[..., Any]:
    """The step draws from its batch's seed, and leaves torch's generators as they were."""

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
    """The validation metric whose highest value picks the exported weights. None picks the last."""
    base: str | None = None
    """The public encoder that only adapters change, if there is one."""
    _dropout_seed: int | None = None
    _configured_with: Optimization | None = None
    _differs_from_checkpoint = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "training_step" in vars(cls):
            cls.training_step = _seeded(cls.training_step)  # type: ignore[method-assign]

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
        if isinstance(optimizer, dict):
            optimizer = Optimization(**optimizer)
        self.optimization = settings = optimizer or Optimization()
        transformer.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
        if settings.adapter_rank:
            adapters = Adapters(settings.adapter_rank, settings.first_adapted_layer)
            self.base = adapt(transformer, self.encoder, adapters)
        if settings.int8:
            train_in_integers(transformer.base_model)
        if settings.gradient_checkpointing:
            if not transformer.supports_gradient_checkpointing:
                raise TaiyakuError(
                    f"{encoder} has no gradient checkpointing. Lower data.batch_size instead."
                )
            # Newer releases of transformers have renamed it.
            enable = transformer.gradient_checkpointing_enable
            getattr(transformer, "activation_checkpointing_enable", enable)()
            # It would send gradients through the layers below the adapters, which the checkpoints
            # do not need.
            transformer.disable_input_require_grads()
        self._losses_of_step: dict[str, list[Tensor]] = defaultdict(list)
        self.save_hyperparameters(ignore="transformer")
        # A checkpoint holds plain values only, so that opening one runs no code.
        self.save_hyperparameters({"encoder": self.encoder, "optimizer": asdict(settings)})

    def freeze_unused(self, transformer: PreTrainedModel, run: Callable[[Packed], Tensor]) -> None:
        """Freeze what `run` does not reach, such as LUKE's entity layers: DDP would wait for it."""
        if has_bert_layers(transformer.config):
            return
        empty_text = Packed.of([np.array([self.subwords.cls, self.subwords.sep])])
        with torch.enable_grad():
            used = _parameters_behind(run(empty_text))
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
        arguments = dict(self.optimization.init_args or {})
        arguments.pop("lr", None)
        self.optimization = replace(
            self.optimization, learning_rate=rate, init_args=arguments or None
        )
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
                "torch.compile would compile again for nearly every batch, since sequences are "
                "packed without padding. Give the Trainer the module itself."
            )

    def configure_optimizers(self) -> Any:
        self._configured_with = settings = self.optimization
        set_accumulation(self.trainer, settings.effective_batch_size)
        optimizer = settings.optimizer(self, self.new_layers, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": settings.schedule(optimizer, self.trainer)}

    def _follow_new_settings(self) -> None:
        """A checkpoint restores its own, and a LearningRateFinder changes the rate later still."""
        if self._differs_from_checkpoint or self._configured_with not in (None, self.optimization):
            self.optimization.impose(self, self.new_layers, self.trainer)
            self._configured_with = self.optimization
            self._differs_from_checkpoint = False

    on_train_start = on_train_epoch_start = _follow_new_settings

    def on_train_batch_start(self, batch: object, batch_idx: int) -> None:
        """Dropout is seeded by the batch's place, so a resumed run draws as an unbroken one."""
        microbatch = batch_idx % self.trainer.accumulate_grad_batches
        place = global_seed(), self.global_step, microbatch, self.global_rank
        self._dropout_seed = int(np.random.SeedSequence(place).generate_state(1)[0])
        if microbatch == 0:
            self._losses_of_step.clear()

    def log_losses(self, **losses: Tensor) -> None:
        """Note a batch's weighted losses. Their mean over a step's batches and ranks is logged."""
        for name, loss in losses.items():
            self._losses_of_step[name].append(loss.detach())

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        means = {name: torch.stack(losses).mean() for name, losses in self._losses_of_step.items()}
        # Lightning reads a progress bar's values after every batch, which would stall a GPU.
        on_gpu = takes_gpu_path(self.compute_path, self.device)
        self.log_dict(means, prog_bar=not on_gpu, batch_size=1, sync_dist=True)

    def log_scores(self, stage: str, metric: Metric | MetricCollection) -> None:
        """Log an epoch's scores, which every rank gathers alike, and start the metric afresh."""
        scores = {f"{stage}/{name}": value for name, value in metric.compute().items()}
        self.log_dict(scores, sync_dist=True, reduce_fx="max")
        metric.reset()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["taiyaku_format_version"] = FORMAT_VERSIONS["checkpoint"]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        check_version("The checkpoint", "checkpoint", checkpoint.get("taiyaku_format_version", 1))
        if _shapes(checkpoint["state_dict"]) != _shapes(self.state_dict()):
            raise TaiyakuError(
                "The checkpoint is of another model. Use the config.yaml of the run that made it."
            )
        if self._trainer and self.trainer.state.fn == "fit":
            self._prepare_to_go_on(checkpoint)

    def _prepare_to_go_on(self, checkpoint: dict[str, Any]) -> None:
        """Lightning would restore the optimiser's settings along with its state."""
        if "optimizer_states" not in checkpoint:
            raise TaiyakuError(
                "This checkpoint holds weights alone, as best.ckpt does. Go on from last.ckpt, or "
                "start from the run's model with --model.encoder RUN/model."
            )
        saved = checkpoint.get("hyper_parameters", {}).get("optimizer") or {}
        groups = checkpoint["optimizer_states"][0]["param_groups"]
        trained_then = sum(len(group["params"]) for group in groups)
        trained_now = sum(parameter.requires_grad for parameter in self.parameters())
        kind = Optimization(**saved).optimizer_class()
        if kind is not self.optimization.optimizer_class() or trained_then != trained_now:
            raise TaiyakuError(
                "The checkpoint is of another optimiser, or of a run that froze other weights. "
                "Keep those settings, or start from that run's model with --model.encoder "
                "RUN/model."
            )
        if saved != asdict(self.optimization):
            self._differs_from_checkpoint = True
            checkpoint["lr_schedulers"] = []

    def save_weights(self, folder: Path) -> dict[str, Any]:
        """Write the encoder and any new layers, and give what the manifest must record of them."""
        raise NotImplementedError

    def export(self, folder: str | Path, settings: dict[str, Any] | None = None) -> None:
        """Write a model folder that any later stage takes as its encoder. It records `settings`."""

        def write(draft: Path) -> dict[str, Any]:
            records = self.save_weights(draft)
            if "base" not in records:
                self.tokenizer.save_pretrained(draft)
            return records | {"frame": [self.subwords.cls, self.subwords.sep]}

        if self._trainer is None or self.trainer.is_global_zero:
            write_model_folder(Path(folder).expanduser(), self.kind, settings or {}, write)
