"""Telling the user how training goes."""

import logging
import math
import sys
import time
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from tqdm import tqdm

from taiyaku.progress import progress

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOSSES = 2


class Reporter(Callback):
    """A `bar` of optimiser steps, and a line of the module's headline scores for each validation.

    Both read well in a log file. The lines go to the logger named `taiyaku`.
    """

    def __init__(self, bar: bool = True) -> None:
        self.wants_bar = bar
        self.losses_read_at = 0.0
        self.bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero and self.wants_bar:
            total = int(trainer.estimated_stepping_batches)
            self.bar = progress("Training", "steps", total=total, initial=trainer.global_step)

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if self.bar is not None and trainer.global_step > self.bar.n:
            # Reading a loss waits for the device.
            if time.monotonic() - self.losses_read_at > _SECONDS_BETWEEN_LOSSES:
                losses = {
                    name: float(value)
                    for name, value in trainer.callback_metrics.items()
                    if "/" not in name
                }
                self.bar.set_postfix(losses, refresh=False)
                self.losses_read_at = time.monotonic()
            self.bar.update(trainer.global_step - self.bar.n)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        metrics = trainer.callback_metrics
        headline = getattr(pl_module, "headline", "")
        # A sanity check of a few batches gives no score that is worth comparing.
        partly = trainer.sanity_checking and trainer.num_sanity_val_steps != math.inf
        if trainer.is_global_zero and trainer.state.fn == "fit" and not partly:
            shown = [
                name for name in metrics if name.startswith("val/") and name.endswith(headline)
            ]
            scores = ", ".join(f"{name} {float(metrics[name]):.4f}" for name in shown)
            when = f"Epoch {trainer.current_epoch + 1}, step {trainer.global_step}"
            with tqdm.external_write_mode(sys.stderr):
                log.info(
                    "\n%s: %s", "Before the first step" if trainer.sanity_checking else when, scores
                )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        self.on_train_end(trainer, pl_module)
