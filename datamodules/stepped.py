"""What the training DataModules share: loaders that hold the effective batch on any number of devices."""

import os
import signal
from typing import Any, Protocol

import numpy as np
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from taiyaku.datamodules.sampler import Share, StepSampler
from taiyaku.errors import TaiyakuError
from taiyaku.workers import exit_with


class Examples(Protocol):
    """A split that makes a whole batch from a `Share`."""

    targets: np.ndarray

    def __getitem__(self, share: Share) -> Any: ...


def _leave_sigterm_to_the_trainer(worker: int) -> None:
    """A scheduler signals every process, and the trainer needs batches until it has saved."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    exit_with(os.getppid())


class SteppedDataModule(LightningDataModule):
    """Subclasses give `examples` for `train`, `val` and `test`."""

    def __init__(self, effective_batch_size: int, batch_size: int, num_workers: int) -> None:
        super().__init__()
        if min(effective_batch_size, batch_size) < 1 or num_workers < 0:
            raise TaiyakuError("Batch sizes must be at least 1, and data.num_workers at least 0.")
        self.effective_batch_size = effective_batch_size
        self.batch_size = batch_size
        self.num_workers = num_workers
        self.resumed = (0, 0)

    def state_dict(self) -> dict[str, int]:
        """The next step to take. It is in steps, not batches, so that it holds on any number of devices."""
        trainer: Any = self.trainer
        batches = trainer.fit_loop.epoch_loop.batch_progress.current.ready
        if batches >= trainer.num_training_batches:
            return {"epoch": trainer.current_epoch + 1, "steps": 0}
        return {"epoch": trainer.current_epoch, "steps": batches // trainer.accumulate_grad_batches}

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self.resumed = state_dict["epoch"], state_dict["steps"]

    @property
    def seed(self) -> int:
        """The seed of `seed_everything`, which every rank shares."""
        return int(os.environ.get("PL_GLOBAL_SEED", 0))

    def examples(self, split: str) -> Examples:
        raise NotImplementedError

    @property
    def rank_and_count(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def _loader(self, split: str) -> DataLoader:
        examples: Any = self.examples(split)
        trainer = self.trainer
        rank, ranks = self.rank_and_count
        if not len(examples.targets) and not (trainer and trainer.state.fn == "fit" and split == "val"):
            raise TaiyakuError(f"The corpus has no documents in its {split} split.")
        sampler = StepSampler(examples.targets, self.batch_size * ranks, self.batch_size, rank, ranks)
        if split == "train":
            sampler.step_size, sampler.seed = self.effective_batch_size, self.seed
            if trainer:
                # Workers draw their first batches before Lightning has restored its own epoch.
                sampler.position = lambda: max(self.resumed, (trainer.current_epoch, 0))
                trainer.accumulate_grad_batches = sampler.accumulation
        return DataLoader(
            examples,
            batch_size=None,
            sampler=sampler,
            num_workers=self.num_workers,
            worker_init_fn=_leave_sigterm_to_the_trainer,
        )

    def train_dataloader(self) -> DataLoader:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader:
        return self._loader("val")

    def test_dataloader(self) -> DataLoader:
        return self._loader("test")
