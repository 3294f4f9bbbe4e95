"""What the training DataModules share: loaders that hold the effective batch on any devices."""

import os
import signal
import threading
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from torch.utils.data import DataLoader

from taiyaku.datamodules.cores import cores_of_this_rank
from taiyaku.datamodules.recorded import RecordedDataModule
from taiyaku.datamodules.sampler import Microbatch, StepSampler
from taiyaku.errors import TaiyakuError
from taiyaku.workers import exit_with, global_seed

_DEFAULT_STEP = 8
_MOST_WORKERS = 4


class Examples(Protocol):
    """A split that makes a whole batch from a `Microbatch`.

    It may have `weights` or `kinds` for the sampler.
    """

    targets: np.ndarray

    def __getitem__(self, part: Microbatch) -> Any: ...


def _leave_sigterm_to_the_trainer(worker: int) -> None:
    """A scheduler signals every process, and the trainer needs batches until it has saved.

    A worker still obeys its parent, which on exit sends it SIGTERM and waits for it.
    """
    parent = os.getppid()

    def wait_for_the_parents_signal() -> None:
        while signal.sigwaitinfo({signal.SIGTERM}).si_pid != parent:
            pass
        os._exit(0)

    if hasattr(signal, "sigwaitinfo"):
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        threading.Thread(target=wait_for_the_parents_signal, daemon=True).start()
    exit_with(parent)


class SteppedDataModule(RecordedDataModule):
    """Subclasses give `examples` for `train`, `val` and `test`."""

    step_size = _DEFAULT_STEP
    resumed = (0, 0)
    """The epoch, and the steps within it, that a checkpoint had reached."""
    _device: str | None = None

    def __init__(self, batch_size: int, num_workers: int | None) -> None:
        super().__init__()
        if batch_size < 1 or (num_workers or 0) < 0:
            raise TaiyakuError(
                "data.batch_size must be at least 1, and data.num_workers at least 0."
            )
        self.batch_size = batch_size
        self.num_workers = num_workers

    @property
    def device(self) -> str | None:
        """Where a teacher labels the data: the Trainer's device, or before that the one set."""
        return str(self.trainer.strategy.root_device) if self.trainer else self._device

    @device.setter
    def device(self, name: str) -> None:
        self._device = name

    def state_dict(self) -> dict[str, int]:
        """The next step to take. Unlike a count of batches, it holds on any number of devices."""
        trainer: Any = self.trainer
        batches = trainer.fit_loop.epoch_loop.batch_progress.current.ready
        if batches >= trainer.num_training_batches:
            return {"epoch": trainer.current_epoch + 1, "steps": 0}
        return {"epoch": trainer.current_epoch, "steps": batches // trainer.accumulate_grad_batches}

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self.resumed = state_dict["epoch"], state_dict["steps"]

    def serve(self, collator: Callable[..., Any], step_size: int | None) -> None:
        """The module's optimiser owns the size of a step."""
        self.step_size = step_size or _DEFAULT_STEP

    def examples(self, split: str) -> Examples:
        raise NotImplementedError

    def _loader(self, split: str) -> DataLoader:
        examples: Any = self.examples(split)
        trainer = self.trainer
        rank, ranks = self.rank_and_count
        may_be_empty = split == "val" and trainer and trainer.state.fn == "fit"
        if not (len(examples.targets) or may_be_empty):
            raise TaiyakuError(f"The corpus has no documents in its {split} split.")
        sampler = StepSampler(
            examples.targets, self.batch_size * ranks, self.batch_size, rank, ranks
        )
        if split == "train":
            sampler.step_size = self.step_size
            sampler.weights = getattr(examples, "weights", None)
            sampler.kinds = getattr(examples, "kinds", None)
            sampler.shuffle_seed = None if getattr(trainer, "overfit_batches", 0) else global_seed()
            if trainer:
                # Workers draw their first batches before Lightning has restored its own epoch.
                sampler.position = lambda: max(self.resumed, (trainer.current_epoch, 0))
        device = trainer.strategy.root_device.type if trainer else "cpu"
        workers = self.num_workers
        if workers is None:
            workers = 0 if device == "cpu" else min(cores_of_this_rank() - 1, _MOST_WORKERS)
        return DataLoader(
            examples,
            batch_size=None,
            sampler=sampler,
            num_workers=workers,
            pin_memory=device == "cuda",
            worker_init_fn=_leave_sigterm_to_the_trainer,
        )

    def train_dataloader(self) -> DataLoader:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader:
        return self._loader("val")

    def test_dataloader(self) -> DataLoader:
        return self._loader("test")
