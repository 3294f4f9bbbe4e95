"""Telling the user how training goes."""

import logging
import sys
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from taiyaku.progress import progress

log = logging.getLogger(__name__)


class Reporter(Callback):
    """A bar of optimiser steps, and a line for each validation. Both read well in a log file."""

    def __init__(self, headline: tuple[str, ...]) -> None:
        """`headline` are the endings of the validation metrics to print. All of them go to the logger."""
        self.headline = headline

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            total = int(trainer.estimated_stepping_batches)
            self.bar = progress("Training", "steps", total=total, initial=trainer.global_step)

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if trainer.is_global_zero and trainer.global_step > self.bar.n:
            self.bar.set_postfix(trainer.progress_bar_metrics, refresh=False)
            self.bar.update(trainer.global_step - self.bar.n)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        metrics = trainer.callback_metrics
        if trainer.is_global_zero and hasattr(self, "bar"):
            shown = [name for name in metrics if name.startswith("val/") and name.endswith(self.headline)]
            scores = ", ".join(f"{name} {float(metrics[name]):.4f}" for name in shown)
            with self.bar.external_write_mode(sys.stderr):
                log.info("\nEpoch %d, step %d: %s", trainer.current_epoch + 1, trainer.global_step, scores)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            self.bar.close()
