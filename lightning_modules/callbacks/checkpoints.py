"""Checkpoints that are written whole, opened safely, and taken by time and when a run is told to
stop.
"""

import math
import pickle
import signal
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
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


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only."""
    try:
        if not is_whole(path):
            raise ValueError("a checksum is wrong")
        checkpoint = torch.load(path, "cpu", weights_only=True)
        check_version(path, "checkpoint", checkpoint["taiyaku_format_version"])
    except pickle.UnpicklingError:
        raise TaiyakuError(
            f"The checkpoint {path} holds more than tensors and plain values, so it is not opened."
        ) from None
    except (OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError):
        raise TaiyakuError(
            f"The checkpoint {path} is missing or damaged, or is not Taiyaku's. Restore it from a copy, name another "
            "with --ckpt_path, or start again with --overwrite."
        ) from None
    return checkpoint


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own writer goes through the temporary folder, from where a move to another disk
    is not atomic.
    """

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_checkpoint(Path(path))


class EpochCheckpoint(ModelCheckpoint):
    """Saves to `path` after each epoch, or with a `monitor` saves the weights whenever that is at
    its best.

    It has its own class because a Trainer refuses two like ModelCheckpoints, and one may be the
    user's. Lightning also ends an epoch that was `cut_short`, which is not saved as a whole one.
    """

    def __init__(
        self,
        path: Path,
        cut_short: Callable[[], bool],
        monitor: str | None = None,
        mode: str = "max",
    ) -> None:
        when: dict[str, Any] = (
            {"mode": mode, "save_weights_only": True}
            if monitor
            else {"save_on_train_epoch_end": True}
        )
        super().__init__(path.parent, path.stem, monitor, enable_version_counter=False, **when)
        self.cut_short = cut_short

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self.cut_short():
            super().on_train_epoch_end(trainer, pl_module)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self.cut_short():
            super().on_validation_end(trainer, pl_module)

    def on_load_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        """The first release kept the best score under the name of Lightning's class."""
        states = checkpoint.get("callbacks", {})
        earlier = self.state_key.replace(type(self).__name__, "ModelCheckpoint")
        if self.state_key not in states and earlier in states:
            self.load_state_dict(states[earlier])


class _Vote(NamedTuple):
    terminated: bool
    warned: bool
    late: bool
    due: bool


class WithinEpochCheckpoint(Callback):
    """Saves to `path` every so many `minutes`, and ends the run after saving on a signal or after
    `most_seconds`.

    It saves only between optimiser steps, since accumulated gradients are not part of a checkpoint.
    """

    def __init__(
        self, path: str | Path, minutes: float = 15, most_seconds: float | None = None
    ) -> None:
        self.path = Path(path)
        self.seconds = 60 * minutes
        self.most_seconds = math.inf if most_seconds is None else most_seconds
        self.terminated = self.warned = self.out_of_time = self._within_an_epoch = False

    def cut_an_epoch_short(self) -> bool:
        return self._within_an_epoch

    def on_train_start(self, trainer: Any, pl_module: LightningModule) -> None:
        # Lightning's handlers act in the middle of a step, and save nothing that we could go on
        # from.
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "terminated", True))
        if warning := requeue_signal(trainer):
            signal.signal(warning, lambda *_: setattr(self, "warned", True))
        self.started_at = self.saved_at = time.monotonic()
        self.first_step = trainer.global_step
        if steps := getattr(trainer.datamodule, "resumed", (0, 0))[1]:
            # With other devices, the same steps are another number of batches.
            batches = trainer.fit_loop.epoch_loop.batch_progress.current
            batches.increment_by(steps * trainer.accumulate_grad_batches - batches.ready)

    def _agreed(self, trainer: Trainer) -> _Vote:
        """What any rank has found.

        Lightning's own broadcast before each batch has already waited for the device.
        """
        now = time.monotonic()
        may_stop = trainer.current_epoch >= (trainer.min_epochs or 0) and trainer.global_step >= (
            trainer.min_steps or 0
        )
        late = may_stop and now - self.started_at >= self.most_seconds
        flags = [self.terminated, self.warned, late, now - self.saved_at >= self.seconds]
        if trainer.world_size > 1:
            votes = torch.tensor(flags, dtype=torch.float32, device=trainer.strategy.root_device)
            flags = trainer.strategy.reduce(votes, reduce_op="sum").bool().tolist()
        return _Vote(*flags)

    def _obey_signals(self, trainer: Trainer, vote: _Vote) -> None:
        if vote.warned and trainer.is_global_zero:
            requeue()
        if vote.terminated or vote.warned:
            cause = "SLURM's warning" if vote.warned else "SIGTERM"
            raise Terminated(
                f"Stopped by {cause}, and saved step {trainer.global_step}. Run the same command to go on."
            )

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        ends = trainer.is_last_batch or trainer.global_step == trainer.max_steps
        if ends or (batch_idx + 1) % trainer.accumulate_grad_batches:
            return
        if any(vote := self._agreed(trainer)):
            trainer.save_checkpoint(self.path, weights_only=False)
            self.saved_at = time.monotonic()
        self._obey_signals(trainer, vote)
        if vote.late:
            trainer.should_stop = self.out_of_time = self._within_an_epoch = True

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        ends = (
            trainer.current_epoch + 1 == trainer.max_epochs
            or trainer.global_step == trainer.max_steps
        )
        if not (ends or trainer.should_stop) and self._agreed(trainer).late:
            trainer.should_stop = self.out_of_time = True

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """The epoch before has just been saved."""
        if trainer.global_step > self.first_step:
            self._obey_signals(trainer, self._agreed(trainer))
