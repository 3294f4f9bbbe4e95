"""The optimiser, its schedule, and the one place where the effective batch size is made to hold."""

from dataclasses import dataclass
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import nn
from transformers import get_linear_schedule_with_warmup

from taiyaku.errors import TaiyakuError


@dataclass
class Optimization:
    """AdamW, with a linear warm-up and a linear decay to zero.

    Attributes:
        learning_rate: The rate at the end of the warm-up.
        new_layer_learning_rate: The rate of CAModel's scorer and of the translation and link decoders; null
            is `learning_rate`.
        effective_batch_size: Examples in one optimiser step, on any number of devices; null is 8, or what a
            DataLoader of your own gives.
        warmup: The share of all steps that warm up.
        weight_decay: Applied to matrices, not to biases and norms.
        betas: Adam's decay rates.
        eps: Adam's epsilon.
        freeze_embeddings: Leave the subword table as it is. It is most of a multilingual encoder's
            parameters, so this saves memory, and much time on a CPU.
        adapter_rank: Freeze the encoder, and train low-rank adapters (LoRA) of this rank on its linear layers.
            They need about ten times the learning rate.
        first_adapted_layer: The lowest layer that has adapters, from 0. No time goes on gradients below it.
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

    def __post_init__(self) -> None:
        if self.learning_rate < 0 or not 0 <= self.warmup <= 1:
            raise TaiyakuError("optimizer.learning_rate must not be negative, and optimizer.warmup is from 0 to 1.")
        if self.effective_batch_size is not None and self.effective_batch_size < 1:
            raise TaiyakuError("optimizer.effective_batch_size must be at least 1.")
        if (self.adapter_rank is not None and self.adapter_rank < 1) or self.first_adapted_layer < 0:
            raise TaiyakuError("optimizer.adapter_rank must be at least 1, and first_adapted_layer at least 0.")
        if self.first_adapted_layer and not self.adapter_rank:
            raise TaiyakuError("optimizer.first_adapted_layer needs an optimizer.adapter_rank.")


def _accumulation(trainer: Trainer, size: int | None) -> int | None:
    """The batches on each device that make a step of `size` examples, or None if that is left to the user."""
    loader: Any = trainer.train_dataloader
    sampler = getattr(loader, "sampler", None)
    if sampler is not None and hasattr(sampler, "accumulation"):
        if sampler.num_replicas != trainer.world_size or size not in (None, sampler.step_size):
            raise TaiyakuError("This loader is for other devices or another step. Give fit the DataModule itself.")
        return sampler.accumulation
    if size is None:
        return None
    each = getattr(loader, "batch_size", None) or getattr(getattr(loader, "batch_sampler", None), "batch_size", None)
    if not each or size % (each * trainer.world_size):
        raise TaiyakuError(
            f"The effective batch size, {size}, is no multiple of the loader's batch size, {each}, on "
            f"{trainer.world_size} devices. Change one of them, or leave the effective batch size as None."
        )
    return size // (each * trainer.world_size)


def set_accumulation(trainer: Trainer, size: int | None) -> None:
    """Set `accumulate_grad_batches` so that a step has `size` examples. Nothing else on a Trainer is ever changed."""
    trainer.fit_loop.setup_data()
    if (needed := _accumulation(trainer, size)) is None:
        return
    if trainer.accumulate_grad_batches not in (1, needed):
        raise TaiyakuError(
            f"accumulate_grad_batches is {trainer.accumulate_grad_batches}, but the effective batch size needs "
            f"{needed}. Leave it out, and set the optimiser's effective_batch_size."
        )
    trainer.accumulate_grad_batches = needed


def scheduled_adamw(
    model: nn.Module, new_layers: nn.Module, settings: Optimization, trainer: Trainer
) -> dict[str, Any]:
    """What `configure_optimizers` returns."""
    new, new_rate = set(new_layers.parameters()), settings.new_layer_learning_rate
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [
        {
            "params": [p for p in trained if (p in new, p.ndim > 1) == (is_new, decays)],
            "lr": new_rate if is_new and new_rate is not None else settings.learning_rate,
            "weight_decay": settings.weight_decay * decays,
        }
        for is_new in (False, True)
        for decays in (True, False)
    ]
    # Lightning refuses to clip the gradients of a fused optimiser under mixed precision.
    fused = trainer.strategy.root_device.type in ("cpu", "cuda") and not trainer.gradient_clip_val
    optimizer = torch.optim.AdamW(groups, settings.learning_rate, settings.betas, settings.eps, fused=fused)
    steps = trainer.estimated_stepping_batches
    if steps in (-1, float("inf")):
        raise TaiyakuError("The learning rate decays to an end: set --trainer.max_epochs or --trainer.max_steps.")
    schedule = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), int(steps))
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
