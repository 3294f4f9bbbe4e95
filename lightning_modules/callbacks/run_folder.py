"""The folder that `fit` leaves: checkpoints, logs, the resolved config and the model."""

import logging
import os
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from lightning.pytorch import Callback
from lightning.pytorch.callbacks import ModelCheckpoint

from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.checkpoints import WithinEpochCheckpoint, load_checkpoint
from taiyaku.lightning_modules.training import TrainedModule
from taiyaku.storage.atomic import claim, remove, remove_drafts, replacing
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

_OWN = ("checkpoints", "logs", "model", "config.yaml")
_INHERITED = "TAIYAKU_RUN_FOLDER"
# A run may go on with other hardware; these settings do not change what it learns.
_HARDWARE = {
    "accelerator",
    "devices",
    "num_nodes",
    "strategy",
    "precision",
    "num_workers",
    "cache_dir",
    "corpus",
    "batch_size",
}


def _without_hardware(settings: object) -> object:
    if not isinstance(settings, dict):
        return settings
    return {key: _without_hardware(value) for key, value in settings.items() if key not in _HARDWARE}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last = path / "checkpoints" / "last.ckpt"
        self.best = path / "checkpoints" / "best.ckpt"
        self.model = path / "model"
        self.stamp = path / ".fingerprint"

    @classmethod
    def unused(cls, name: str) -> "RunFolder":
        """`runs/NAME`, or `runs/NAME-2` if that is taken. Ranks that this process starts get the same."""
        if "LOCAL_RANK" not in os.environ or _INHERITED not in os.environ:
            names = (Path("runs", name if number == 1 else f"{name}-{number}") for number in count(1))
            os.environ[_INHERITED] = str(next(path for path in names if not path.exists()))
        return cls(Path(os.environ[_INHERITED]))

    def open(self, settings: dict[str, Any], data: object, overwrite: bool, continuing: bool) -> None:
        """Take the folder, which may hold an unfinished run of these settings and this data.

        Other results are kept safe unless the user asks to `overwrite` them or is `continuing` a checkpoint.
        """
        if self.path.is_file():
            raise TaiyakuError(f"{self.path} is a file. Give --output the name of a folder.")
        self.lock = claim(self.path)
        remove_drafts(self.last.parent)
        stamp = fingerprint(_without_hardware(settings), data)
        ours = self.stamp.is_file()
        resumes = ours and self.stamp.read_text() == stamp and self.last.is_file() and not self.model.exists()
        results = (self.last, self.model) if ours else [self.path / name for name in _OWN]
        if overwrite and not continuing:
            for name in _OWN:
                remove(self.path / name)
        elif not (resumes or continuing) and any(path.exists() for path in results):
            raise TaiyakuError(
                f"{self.path} holds a finished run, or one with other settings or data. Name another --output, "
                "or replace that run with --overwrite."
            )
        self.stamp.write_text(stamp)
        text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
        (self.path / "config.yaml").write_text(text, encoding="utf-8")

    def checkpoints(self, monitor: str | None, minutes: float) -> list[Callback]:
        """`last.ckpt` to go on from, and `best.ckpt` if there is a metric to `monitor`."""
        shared: dict[str, Any] = {"dirpath": self.last.parent, "enable_version_counter": False}
        last = ModelCheckpoint(filename="last", save_on_train_epoch_end=True, **shared)
        callbacks = [last, WithinEpochCheckpoint(self.last, minutes)]
        if monitor:
            best = ModelCheckpoint(filename="best", monitor=monitor, mode="max", save_weights_only=True, **shared)
            callbacks.insert(0, best)
        return callbacks

    def export(self, module: TrainedModule, settings: dict[str, Any]) -> None:
        if module.monitor and self.best.is_file():
            module.load_state_dict(load_checkpoint(self.best)["state_dict"])
        with replacing(self.model) as draft:
            module.export(draft, settings)
        log.info("The model is in %s; use it with --model.encoder %s", self.model, self.model)
