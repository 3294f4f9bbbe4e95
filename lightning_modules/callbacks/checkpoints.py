"""Checkpoints that are written whole, opened safely, and taken by time and on SIGTERM."""

import pickle
import signal
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from taiyaku.errors import TaiyakuError, Terminated
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import check_version

# On several GPUs, the ranks' vote waits for the device. It is taken as often as a Trainer of ours logs.
_STEPS_BETWEEN_GPU_VOTES = 10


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
    """Lightning's own writer goes through the temporary folder, from where a move to another disk is not atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_checkpoint(Path(path))


class EpochCheckpoint(ModelCheckpoint):
    """Saves to `path` after each epoch, or with a `monitor` saves the weights whenever that is at its highest.

    It has its own class because a Trainer refuses two like ModelCheckpoints, and one may be the user's.
    """

    def __init__(self, path: Path, monitor: str | None = None) -> None:
        when: dict[str, Any] = (
            {"mode": "max", "save_weights_only": True} if monitor else {"save_on_train_epoch_end": True}
        )
        super().__init__(path.parent, path.stem, monitor, enable_version_counter=False, **when)

    def on_load_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        """The first release kept the best score under the name of Lightning's class."""
        states, earlier = (
            checkpoint.get("callbacks", {}),
            self.state_key.replace(type(self).__name__, "ModelCheckpoint"),
        )
        if self.state_key not in states and earlier in states:
            self.load_state_dict(states[earlier])


class WithinEpochCheckpoint(Callback):
    """Saves to `path` every so many `minutes`, and on SIGTERM, after which it ends the run.

    It saves only between optimiser steps, since accumulated gradients are not part of a checkpoint.
    """

    def __init__(self, path: str | Path, minutes: float = 15) -> None:
        self.path, self.seconds = Path(path), 60 * minutes
        self.terminated = False

    def on_train_start(self, trainer: Any, pl_module: LightningModule) -> None:
        # Lightning's handler ends the run in the middle of a step, and saves nothing.
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "terminated", True))
        self.saved_at, self.first_step = time.monotonic(), trainer.global_step
        if steps := getattr(trainer.datamodule, "resumed", (0, 0))[1]:
            # With other devices, the same steps are another number of batches.
            batches = trainer.fit_loop.epoch_loop.batch_progress.current
            batches.increment_by(steps * trainer.accumulate_grad_batches - batches.ready)

    def _agreed(self, trainer: Trainer) -> list[bool]:
        """Whether any rank was signalled, and whether any finds a checkpoint due."""
        flags = [self.terminated, time.monotonic() - self.saved_at >= self.seconds]
        if trainer.world_size == 1:
            return flags
        votes = torch.tensor(flags, dtype=torch.float32, device=trainer.strategy.root_device)
        return trainer.strategy.reduce(votes, reduce_op="sum").bool().tolist()

    def _stop(self, trainer: Trainer) -> None:
        raise Terminated(f"Stopped by SIGTERM, and saved step {trainer.global_step}. Run the same command to go on.")

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        ends = trainer.is_last_batch or trainer.global_step == trainer.max_steps
        if ends or (batch_idx + 1) % trainer.accumulate_grad_batches:
            return
        if trainer.world_size > 1 and pl_module.device.type != "cpu" and trainer.global_step % _STEPS_BETWEEN_GPU_VOTES:
            return
        terminated, due = self._agreed(trainer)
        if terminated or due:
            trainer.save_checkpoint(self.path, weights_only=False)
            self.saved_at = time.monotonic()
        if terminated:
            self._stop(trainer)

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """The epoch before has just been saved."""
        if trainer.global_step > self.first_step and self._agreed(trainer)[0]:
            self._stop(trainer)
