"""Stopping a run of CAModel that never starts to learn."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.errors import NeverLearned

_FEWEST_STEPS = 200
_SHARE_OF_SCHEDULE = 0.25
_STEPS_WATCHED = 50
_TIMES_CHANCE = 2


class CollapseGuard(Callback):
    """After `patience` steps, the model must rank the right base phrase first at twice the rate of
    chance.

    The loss does not tell: it also falls in a run that has learnt only to answer [NULL].
    """

    def __init__(self, patience: int | None) -> None:
        self.patience = patience
        self.tally: torch.Tensor | int = 0

    def on_train_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: CohesionBatch,
        batch_idx: int,
    ) -> None:
        patience = self.patience or max(
            _FEWEST_STEPS, int(_SHARE_OF_SCHEDULE * trainer.estimated_stepping_batches)
        )
        if not patience - _STEPS_WATCHED < trainer.global_step <= patience:
            return
        in_text = batch.referents >= 0
        right = batch.labels & in_text
        best = (
            outputs["log_probabilities"].masked_fill(~in_text, -torch.inf).argmax(1, keepdim=True)
        )
        by_chance = (right.sum(1) / in_text.sum(1).clamp(min=1)).sum()
        counts = torch.stack([right.gather(1, best).sum(), by_chance, right.any(1).sum()])
        self.tally = self.tally + counts * bool(batch.weight)
        if trainer.global_step < patience:
            return
        found, by_chance, asked = trainer.strategy.reduce(self.tally.clone(), reduce_op="sum")
        if found < _TIMES_CHANCE * by_chance:
            raise NeverLearned(
                f"This run has not started to learn: after {patience} steps it finds {found / asked:.1%} of the "
                f"arguments in the text, and chance finds {by_chance / asked:.1%}. Some seeds do this. Try another "
                "--seed_everything or --optimizer.learning_rate, or wait longer with --model.patience STEPS."
            )
