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


class StepBar(Callback):
    """A bar of optimiser steps with the latest losses, which reads well in a log file."""

    bar: tqdm | None = None
    losses_read_at = 0.0

    def on_train_start(self, trainer: Trainer, *_: object) -> None:
        if trainer.is_global_zero:
            total = int(trainer.estimated_stepping_batches)
            self.bar = progress("Training", "steps", total=total, initial=trainer.global_step)

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if self.bar is None or trainer.global_step <= self.bar.n:
            return
        # Reading a loss waits for the device.
        if time.monotonic() - self.losses_read_at > _SECONDS_BETWEEN_LOSSES:
            metrics = trainer.callback_metrics
            losses = {name: float(metrics[name]) for name in metrics if "/" not in name}
            self.bar.set_postfix(losses, refresh=False)
            self.losses_read_at = time.monotonic()
        self.bar.update(trainer.global_step - self.bar.n)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if self.bar is not None:
            self.bar.close()

    on_exception = on_train_end


class Headlines(Callback):
    """A line of the module's headline scores for each validation, to the logger named `taiyaku`."""

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # A sanity check of a few batches gives no score that is worth comparing.
        is_partial = trainer.sanity_checking and trainer.num_sanity_val_steps != math.inf
        if is_partial or not trainer.is_global_zero or trainer.state.fn != "fit":
            return
        scores = ", ".join(
            f"{name} {value:.4f}"
            for name, value in trainer.callback_metrics.items()
            if name.startswith("val/") and name.endswith(getattr(pl_module, "headline", ""))
        )
        when = f"Epoch {trainer.current_epoch + 1}, step {trainer.global_step}"
        with tqdm.external_write_mode(sys.stderr):
            log.info(
                "\n%s: %s", "Before the first step" if trainer.sanity_checking else when, scores
            )
