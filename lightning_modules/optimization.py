"""The optimiser, its schedule, and the one place where the effective batch size is made to hold."""

import importlib
import inspect
import warnings
from dataclasses import dataclass
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import nn
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from transformers import get_linear_schedule_with_warmup

from taiyaku.errors import TaiyakuError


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
        if self.effective_batch_size is not None and self.effective_batch_size < 1:
            raise TaiyakuError("optimizer.effective_batch_size must be at least 1.")
        if (
            self.adapter_rank is not None and self.adapter_rank < 1
        ) or self.first_adapted_layer < 0:
            raise TaiyakuError(
                "optimizer.adapter_rank must be at least 1, and first_adapted_layer at least 0."
            )
        if (self.first_adapted_layer or self.int8) and not self.adapter_rank:
            raise TaiyakuError(
                "optimizer.first_adapted_layer and optimizer.int8 need an optimizer.adapter_rank."
            )
        self.optimizer_class()
        if (named := self.lr_scheduler) is not None:
            if "class_path" not in named or named.keys() - {
                "class_path",
                "init_args",
                "interval",
                "monitor",
            }:
                raise TaiyakuError(
                    "lr_scheduler has a class_path, and may have init_args, an interval and a monitor."
                )
            if named.get("interval", "epoch") not in ("epoch", "step"):
                raise TaiyakuError(
                    f"lr_scheduler.interval is epoch or step, not {named['interval']}."
                )
            _named_class(named["class_path"], LRScheduler)

    def optimizer_class(self) -> Any:
        return _named_class(self.class_path or "AdamW", torch.optim.Optimizer)


def _named_class(path: str, kind: type) -> Any:
    """A bare name is one of torch's own."""
    module, _, name = path.rpartition(".")
    try:
        found = getattr(
            importlib.import_module(module or kind.__module__.removesuffix(".optimizer")), name
        )
    except (ImportError, AttributeError) as error:
        raise TaiyakuError(
            f"Cannot import {path}: {error}. Check the class_path and PYTHONPATH."
        ) from None
    if not (isinstance(found, type) and issubclass(found, kind)):
        raise TaiyakuError(f"{path} is not a subclass of torch's {kind.__name__}.")
    return found


def _made(kind: type, first: object, arguments: dict[str, Any]) -> Any:
    try:
        return kind(first, **arguments)
    except (TypeError, ValueError) as error:
        raise TaiyakuError(f"Cannot make {kind.__name__}: {error}. Check its init_args.") from None


def _accumulation(trainer: Trainer, size: int | None) -> int | None:
    """The batches on each device that make a step of `size` examples, or None if that is left to
    the user.
    """
    loader: Any = trainer.train_dataloader
    sampler = getattr(loader, "sampler", None)
    if sampler is not None and hasattr(sampler, "accumulation"):
        if sampler.num_replicas != trainer.world_size or size not in (None, sampler.step_size):
            raise TaiyakuError(
                "This loader is for other devices or another step. Give fit the DataModule itself."
            )
        return sampler.accumulation
    if size is None:
        return None
    each = getattr(loader, "batch_size", None) or getattr(
        getattr(loader, "batch_sampler", None), "batch_size", None
    )
    if not each or size % (each * trainer.world_size):
        raise TaiyakuError(
            f"The effective batch size, {size}, is no multiple of the loader's batch size, {each}, on "
            f"{trainer.world_size} devices. Change one of them, or leave the effective batch size as None."
        )
    return size // (each * trainer.world_size)


def set_accumulation(trainer: Trainer, size: int | None) -> None:
    """Set `accumulate_grad_batches` so that a step has `size` examples.

    Nothing else on a Trainer is ever changed.
    """
    trainer.fit_loop.setup_data()
    if (needed := _accumulation(trainer, size)) is None:
        return
    if trainer.accumulate_grad_batches not in (1, needed):
        raise TaiyakuError(
            f"accumulate_grad_batches is {trainer.accumulate_grad_batches}, but the effective batch size needs "
            f"{needed}. Leave it out, and set the optimiser's effective_batch_size."
        )
    trainer.accumulate_grad_batches = needed


def _optimizer(
    model: nn.Module, new_layers: nn.Module, settings: Optimization, trainer: Trainer
) -> Any:
    kind = settings.optimizer_class()
    new = set(new_layers.parameters())
    new_rate = settings.new_layer_learning_rate
    arguments: dict[str, Any] = {"lr": settings.learning_rate}
    # A setting that was left alone goes only to an optimiser that has it. Any other is refused by
    # one that has not.
    for name in ("weight_decay", "betas", "eps"):
        value = getattr(settings, name)
        has_it = name in inspect.signature(kind).parameters
        value = tuple(value) if name == "betas" else value
        if value != getattr(Optimization, name) or (has_it and name == "weight_decay"):
            arguments[name] = value
    if kind is torch.optim.AdamW:
        # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
        arguments["fused"] = (
            trainer.strategy.root_device.type in ("cpu", "cuda") and not trainer.gradient_clip_val
        )
    arguments |= settings.init_args or {}
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in trained if (p in new, p.ndim > 1) == (is_new, decays)]}
        | ({"lr": new_rate} if is_new and new_rate is not None else {})
        | ({} if decays else {"weight_decay": 0.0})
        for is_new in (False, True)
        for decays in (True, False)
    ]
    return _made(kind, groups, arguments)


def _schedule(optimizer: Any, settings: Optimization, trainer: Trainer) -> dict[str, Any]:
    if named := settings.lr_scheduler:
        scheduler = _made(
            _named_class(named["class_path"], LRScheduler), optimizer, named.get("init_args") or {}
        )
        monitor = named.get("monitor") or getattr(scheduler, "monitor", None)
        return {
            "scheduler": scheduler,
            "interval": named.get("interval", "epoch"),
            "monitor": monitor,
        }
    steps = trainer.estimated_stepping_batches
    if steps in (-1, float("inf")):
        raise TaiyakuError(
            "The learning rate decays to an end: set --trainer.max_epochs or --trainer.max_steps."
        )
    scheduler = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), int(steps))
    return {"scheduler": scheduler, "interval": "step"}


def scheduled_optimizer(
    model: nn.Module, new_layers: nn.Module, settings: Optimization, trainer: Trainer
) -> dict[str, Any]:
    """What `configure_optimizers` returns."""
    optimizer = _optimizer(model, new_layers, settings, trainer)
    return {"optimizer": optimizer, "lr_scheduler": _schedule(optimizer, settings, trainer)}


def follow_new_settings(
    model: nn.Module, new_layers: nn.Module, settings: Optimization, trainer: Trainer
) -> None:
    """Give the Trainer's optimiser these `settings` in place of a checkpoint's or a tuner's, and
    keep its state.

    The new schedule is then run up to this step, as if the run had always had it.
    """
    (optimizer,) = trainer.optimizers
    planned = _optimizer(model, new_layers, settings, trainer).param_groups
    for group, plan in zip(optimizer.param_groups, planned, strict=True):
        group.pop("initial_lr", None)
        group.update(plan)
    (schedule,) = trainer.lr_scheduler_configs
    schedule.scheduler = _schedule(optimizer, settings, trainer)["scheduler"]
    if not isinstance(schedule.scheduler, ReduceLROnPlateau):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for _ in range(
                trainer.global_step if schedule.interval == "step" else trainer.current_epoch
            ):
                schedule.scheduler.step()
