"""Stopping a run of CAModel that never starts to learn."""

from dataclasses import dataclass
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.errors import NeverLearned

_FEWEST_STEPS = 200
_SHARE_OF_SCHEDULE = 0.25
_STEPS_WATCHED = 50
_TIMES_CHANCE = 2


@dataclass(eq=False)
class CollapseGuard(Callback):
    """After `patience` steps, the model must pick the right base phrase twice as often as chance.

    The loss does not tell: it also falls in a run that has learnt only to answer [NULL].
    """

    patience: int | None
    tally: torch.Tensor | int = 0

    def on_train_batch_end(
        self,
        trainer: Trainer,
        pl_module: object,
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
        scores = outputs["log_probabilities"].masked_fill(~in_text, -torch.inf)
        by_model = right.gather(1, scores.argmax(1, keepdim=True))
        by_chance = right.sum(1) / in_text.sum(1).clamp(min=1)
        counts = torch.stack([by_model.sum(), by_chance.sum(), right.any(1).sum()])
        self.tally = self.tally + counts * bool(batch.weight)
        if trainer.global_step < patience:
            return
        by_model, by_chance, asked = trainer.strategy.reduce(self.tally.clone(), reduce_op="sum")
        if by_model < _TIMES_CHANCE * by_chance:
            raise NeverLearned(
                f"This run has not started to learn: after {patience} steps it finds "
                f"{by_model / asked:.1%} of the arguments in the text, and chance finds "
                f"{by_chance / asked:.1%}. Some seeds do this. Try another --seed_everything or "
                "--optimizer.learning_rate, or wait longer with --model.patience STEPS."
            )
