"""What every DataModule has: its settings as hyperparameters, and its rank's share of the work."""

import json
import math
import os
from typing import Any

from lightning.pytorch import LightningDataModule

from taiyaku.workers import global_seed


def _plain(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else type(value).__qualname__


class RecordedDataModule(LightningDataModule):
    finished: frozenset[int] = frozenset()
    format = ""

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

    @property
    def rank_and_count(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def plan_predictions(self, finished: frozenset[int], format: str) -> None:
        """Leave out the blocks that an earlier run `finished`."""
        self.finished = finished
        self.format = format

    def blocks_of_this_rank(self, size: int, block_size: int) -> list[int]:
        """The ranks take the unfinished blocks of `size` records in turn."""
        rank, ranks = self.rank_and_count
        blocks = set(range(math.ceil(size / block_size)))
        return sorted(blocks - self.finished)[rank::ranks]
