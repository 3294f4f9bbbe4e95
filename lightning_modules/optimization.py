"""The optimiser, its schedule, and the one place where the effective batch size is made to hold."""

import inspect
import math
import pkgutil
import warnings
from dataclasses import dataclass
from itertools import product
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from transformers import get_linear_schedule_with_warmup

from taiyaku.errors import TaiyakuError

_LEAST = {"effective_batch_size": 1, "adapter_rank": 1, "first_adapted_layer": 0}


@dataclass
class Optimization:
    """By default AdamW, with a linear warm-up and a linear decay to zero.

    Attributes:
        learning_rate: The rate at the end of the warm-up.
        new_layer_learning_rate: The rate of CAModel's scorer and of the translation and link
            decoders; null is `learning_rate`.
        effective_batch_size: Examples in one optimiser step, on any number of devices; null is 8,
            or what a DataLoader of your own gives.
        warmup: The share of all steps that warm up.
        weight_decay: Applied to matrices, not to biases and norms.
        betas: Adam's decay rates.
        eps: Adam's epsilon.
        freeze_embeddings: Leave the subword table as it is. It is most of a multilingual encoder's
            parameters, so this saves memory, and much time on a CPU.
        adapter_rank: Freeze the encoder, and train low-rank adapters (LoRA) of this rank on its
            linear layers. They need about ten times the learning rate.
        first_adapted_layer: The lowest layer that has adapters, from 0. No time goes on gradients
            below it.
        int8: With adapters, an x86 CPU that would multiply the frozen weights in float32 does so in
            8-bit integers. It is faster, but the result then depends a little on the batches and on
            interruptions.
        gradient_checkpointing: Keep only each layer's input for the backward pass, and run the
            layer again there. It changes memory and time, not the result.
        class_path: Another optimiser, such as torch.optim.SGD. It gets the rates and the weight
            decay above.
        init_args: Its own arguments. An `lr` or a `weight_decay` among them replaces the setting
            above.
        lr_scheduler: A schedule in place of the warm-up and the decay: its `class_path`, any
            `init_args`, an `interval` of epoch (the default) or step, and for ReduceLROnPlateau a
            `monitor`.
    """

    learning_rate: float = 5e-5
    new_layer_learning_rate: float | None = None
    effective_batch_size: int | None = None
    warmup: float = 0.1
    weight_decay: float = 0.01
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    freeze_embeddings: bool = False
    adapter_rank: int | None = None
    first_adapted_layer: int = 0
    int8: bool = False
    gradient_checkpointing: bool = False
    class_path: str | None = None
    init_args: dict[str, Any] | None = None
    lr_scheduler: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.learning_rate < 0 or not 0 <= self.warmup <= 1:
            raise TaiyakuError(
                "optimizer.learning_rate must not be negative, and optimizer.warmup is from 0 to 1."
            )
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and value < least:
                raise TaiyakuError(f"optimizer.{name} must be at least {least}.")
        if (self.first_adapted_layer or self.int8) and not self.adapter_rank:
            raise TaiyakuError(
                "optimizer.first_adapted_layer and optimizer.int8 need an optimizer.adapter_rank."
            )
        self.optimizer_class()
        if (named := self.lr_scheduler) is not None:
            if named.keys() - {"init_args", "interval", "monitor"} != {"class_path"}:
                raise TaiyakuError(
                    "lr_scheduler has a class_path, and may have init_args, an interval and a "
                    "monitor."
                )
            if named.get("interval", "epoch") not in ("epoch", "step"):
                raise TaiyakuError(
                    f"lr_scheduler.interval is epoch or step, not {named['interval']}."
                )
            _named_class(named["class_path"], LRScheduler)

    def optimizer_class(self) -> type:
        return _named_class(self.class_path or "AdamW", Optimizer)

    def optimizer(self, model: nn.Module, new_layers: nn.Module, trainer: Trainer) -> Optimizer:
        """Its groups are the pretrained matrices and vectors, and then those of `new_layers`."""
        kind = self.optimizer_class()
        arguments: dict[str, Any] = {"lr": self.learning_rate}
        # A setting that was left alone goes only to an optimiser that has it. Any other is refused
        # by one that has not.
        chosen = {"weight_decay": self.weight_decay, "betas": tuple(self.betas), "eps": self.eps}
        for name, value in chosen.items():
            if value != getattr(Optimization, name):
                arguments[name] = value
        if "weight_decay" in inspect.signature(kind).parameters:
            arguments["weight_decay"] = self.weight_decay
        if kind is torch.optim.AdamW:
            # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
            device = trainer.strategy.root_device.type
            arguments["fused"] = device in ("cpu", "cuda") and not trainer.gradient_clip_val
        new = set(new_layers.parameters())
        groups = []
        for is_new, is_matrix in product((False, True), (True, False)):
            members = [
                weight
                for weight in model.parameters()
                if weight.requires_grad and (weight in new, weight.ndim > 1) == (is_new, is_matrix)
            ]
            group: dict[str, Any] = {"params": members}
            if is_new and self.new_layer_learning_rate is not None:
                group["lr"] = self.new_layer_learning_rate
            if not is_matrix:
                group["weight_decay"] = 0.0
            groups.append(group)
        return _made(kind, groups, arguments | (self.init_args or {}))

    def schedule(self, optimizer: Optimizer, trainer: Trainer) -> dict[str, Any]:
        """The scheduler and its interval, as `configure_optimizers` gives them."""
        if named := self.lr_scheduler:
            kind = _named_class(named["class_path"], LRScheduler)
            scheduler = _made(kind, optimizer, named.get("init_args") or {})
            return {
                "scheduler": scheduler,
                "interval": named.get("interval", "epoch"),
                "monitor": named.get("monitor") or getattr(scheduler, "monitor", None),
            }
        steps = trainer.estimated_stepping_batches
        if steps in (-1, math.inf):
            raise TaiyakuError(
                "The learning rate decays to an end: set --trainer.max_epochs or "
                "--trainer.max_steps."
            )
        scheduler = get_linear_schedule_with_warmup(optimizer, int(self.warmup * steps), steps)
        return {"scheduler": scheduler, "interval": "step"}

    def impose(self, model: nn.Module, new_layers: nn.Module, trainer: Trainer) -> None:
        """Give the Trainer's optimiser these settings, and keep its state.

        The new schedule is run up to this step, as if the run had always had it.
        """
        (optimizer,) = trainer.optimizers
        planned = self.optimizer(model, new_layers, trainer).param_groups
        for group, plan in zip(optimizer.param_groups, planned, strict=True):
            group.pop("initial_lr", None)
            group.update(plan)
        (config,) = trainer.lr_scheduler_configs
        config.scheduler = scheduler = self.schedule(optimizer, trainer)["scheduler"]
        done = trainer.global_step if config.interval == "step" else trainer.current_epoch
        if not isinstance(scheduler, ReduceLROnPlateau):
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                for _ in range(done):
                    scheduler.step()


def _named_class(path: str, base: type) -> type:
    """A bare name is one of torch's own."""
    home = "torch.optim" if base is Optimizer else base.__module__
    try:
        kind = pkgutil.resolve_name(path if "." in path else f"{home}.{path}")
    except (ImportError, AttributeError, ValueError) as error:
        raise TaiyakuError(
            f"Cannot import {path}: {error}. Check the class_path and PYTHONPATH."
        ) from None
    if base not in getattr(kind, "__mro__", ()):
        raise TaiyakuError(f"{path} is not a subclass of torch's {base.__name__}.")
    return kind


def _made(kind: type, first: object, arguments: dict[str, Any]) -> Any:
    try:
        return kind(first, **arguments)
    except (TypeError, ValueError) as error:
        raise TaiyakuError(f"Cannot make {kind.__name__}: {error}. Check its init_args.") from None


def set_accumulation(trainer: Trainer, size: int | None) -> None:
    """Set `accumulate_grad_batches` so that a step has `size` examples.

    With a user's loader and no `size`, that is left to the user. Nothing else on a Trainer is ever
    changed.
    """
    trainer.fit_loop.setup_data()
    loader = trainer.train_dataloader
    devices = trainer.world_size
    sampler: Any = getattr(loader, "sampler", None)
    if hasattr(sampler, "accumulation"):
        if sampler.num_replicas != devices or size not in (None, sampler.step_size):
            raise TaiyakuError(
                "This loader is for other devices or another step. Give fit the DataModule itself."
            )
        needed = sampler.accumulation
    elif size:
        batch_size = getattr(getattr(loader, "batch_sampler", loader), "batch_size", None)
        if not batch_size or size % (batch_size * devices):
            raise TaiyakuError(
                f"The effective batch size, {size}, is no multiple of the loader's batch size, "
                f"{batch_size}, on {devices} devices. Change one of them, or leave the effective "
                "batch size as None."
            )
        needed = size // (batch_size * devices)
    else:
        return
    if trainer.accumulate_grad_batches not in (1, needed):
        raise TaiyakuError(
            f"accumulate_grad_batches is {trainer.accumulate_grad_batches}, but the effective "
            f"batch size needs {needed}. Leave it out, and set the optimiser's "
            "effective_batch_size."
        )
    trainer.accumulate_grad_batches = needed
