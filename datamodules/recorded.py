"""A DataModule's settings as hyperparameters, for loggers and checkpoints."""

import json
import os
from typing import Any

from lightning.pytorch import LightningDataModule

from taiyaku.workers import global_seed


def _plain(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__qualname__


class RecordedDataModule(LightningDataModule):
    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(ignore=["names", "masking", "reader"])
        self.record(**self.hparams)

    def record(self, **settings: object) -> None:
        """A checkpoint holds plain values only, so that opening one runs no code.

        An object gives its class's name.
        """
        self.hparams.update(json.loads(json.dumps(settings, default=_plain)))

    @property
    def hparams_initial(self) -> Any:
        """What loggers get. The module logs the encoder and design, and Lightning refuses two."""
        settings = {**self.hparams, "seed": global_seed()}
        return {name: settings[name] for name in settings if name not in ("encoder", "design")}

    @property
    def stage(self) -> str:
        """What `setup` will be given, which Lightning does not tell `prepare_data`."""
        return (self.trainer and self.trainer.state.fn) or "fit"
