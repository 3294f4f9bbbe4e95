"""Checkpoints that are written whole, opened safely, and taken by time or on a signal."""

import pickle
import signal
import time
import zipfile
import zlib
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from taiyaku.errors import TaiyakuError, Terminated
from taiyaku.lightning_modules.cluster import requeue, requeue_signal
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import check_version


def is_whole(path: Path) -> bool:
    """torch itself does not test the archive's checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not archive.testzip()
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError):
        return False


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's writer is not atomic across disks, and its reader does not notice damage."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        """Tensors and plain values only."""
        try:
            if not is_whole(path):
                raise ValueError("a checksum is wrong")
            checkpoint = torch.load(path, "cpu", weights_only=True)
            check_version(path, "checkpoint", checkpoint["taiyaku_format_version"])
        except pickle.UnpicklingError:
            raise TaiyakuError(
                f"The checkpoint {path} holds more than tensors and plain values, so it is not "
                "opened."
            ) from None
        except (OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError):
            raise TaiyakuError(
                f"The checkpoint {path} is missing or damaged, or is not Taiyaku's. Restore it "
                "from a copy, name another with --ckpt_path, or start again with --overwrite."
            ) from None
        return checkpoint


class _Need(IntEnum):
    """Why a rank wants a checkpoint. All ranks act on the highest need that any has."""

    NONE = 0
    DUE = 1
    OUT_OF_TIME = 2
    SIGTERM = 3
    REQUEUE = 4


@dataclass(eq=False)
class WithinEpochCheckpoint(Callback):
    """Saves to `path` every so many `minutes`, and before it ends the run.

    It ends the run on a signal or after `most_seconds`. It saves only between optimiser steps,
    since accumulated gradients are not part of a checkpoint.
    """

    path: Path
    minutes: float
    most_seconds: float | None
    signalled = _Need.NONE
    out_of_time = False
    cut_an_epoch_short = False

    def _on_signal(self, number: int, _: object) -> None:
        need = _Need.SIGTERM if number == signal.SIGTERM else _Need.REQUEUE
        self.signalled = max(self.signalled, need)

    def on_train_start(self, trainer: Any, *_: object) -> None:
        # Lightning's handlers act in the middle of a step, and save nothing that we could go on
        # from.
        signal.signal(signal.SIGTERM, self._on_signal)
        if warning := requeue_signal(trainer):
            signal.signal(warning, self._on_signal)
        self.started_at = self.saved_at = time.monotonic()
        self.first_step = trainer.global_step
        _epoch, steps = getattr(trainer.datamodule, "resumed", (0, 0))
        if steps:
            # With other devices, the same steps are another number of batches.
            batches = trainer.fit_loop.epoch_loop.batch_progress.current
            batches.increment_by(steps * trainer.accumulate_grad_batches - batches.ready)

    def _need(self, trainer: Trainer) -> int:
        """Lightning's own broadcast before each batch has already waited for the device."""
        now = time.monotonic()
        need = _Need.DUE if now - self.saved_at >= 60 * self.minutes else _Need.NONE
        is_late = self.most_seconds is not None and now - self.started_at >= self.most_seconds
        # That is so once `min_epochs` and `min_steps` are met.
        if is_late and trainer.fit_loop._can_stop_early:
            need = _Need.OUT_OF_TIME
        need = max(need, self.signalled)
        if trainer.world_size == 1:
            return need
        vote = torch.tensor(float(need), device=trainer.strategy.root_device)
        return int(trainer.strategy.reduce(vote, reduce_op="max"))

    def _obey_signals(self, trainer: Trainer, need: int) -> None:
        if need == _Need.REQUEUE:
            requeue(trainer)
        if need >= _Need.SIGTERM:
            cause = "SIGTERM" if need == _Need.SIGTERM else "SLURM's warning"
            raise Terminated(
                f"Stopped by {cause}, and saved step {trainer.global_step}. Run the same command "
                "to go on."
            )

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: object, outputs: object, batch: object, batch_idx: int
    ) -> None:
        is_last = trainer.is_last_batch or trainer.global_step == trainer.max_steps
        if is_last or (batch_idx + 1) % trainer.accumulate_grad_batches:
            return
        if need := self._need(trainer):
            trainer.save_checkpoint(self.path, weights_only=False)
            self.saved_at = time.monotonic()
        self._obey_signals(trainer, need)
        if need == _Need.OUT_OF_TIME:
            trainer.should_stop = self.out_of_time = self.cut_an_epoch_short = True

    def on_train_epoch_end(self, trainer: Trainer, *_: object) -> None:
        ends_anyway = (
            trainer.should_stop
            or trainer.current_epoch + 1 == trainer.max_epochs
            or trainer.global_step == trainer.max_steps
        )
        if not ends_anyway and self._need(trainer) == _Need.OUT_OF_TIME:
            trainer.should_stop = self.out_of_time = True

    def on_train_epoch_start(self, trainer: Trainer, *_: object) -> None:
        """The epoch before has just been saved."""
        if trainer.global_step > self.first_step:
            self._obey_signals(trainer, self._need(trainer))


class EpochCheckpoint(ModelCheckpoint):
    """Saves to `path`, but not after an epoch that `timed` cut short.

    A Trainer would refuse two like ModelCheckpoints of one class, and one may be the user's.
    """

    def __init__(self, path: Path, timed: WithinEpochCheckpoint, **when: Any) -> None:
        super().__init__(path.parent, path.stem, enable_version_counter=False, **when)
        self.timed = timed

    def _should_skip_saving_checkpoint(self, trainer: Trainer) -> bool:
        return self.timed.cut_an_epoch_short or super()._should_skip_saving_checkpoint(trainer)
