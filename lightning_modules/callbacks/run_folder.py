"""The folder that `fit` leaves: checkpoints, logs, the resolved config and the model."""

import logging
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import yaml
from filelock import BaseFileLock
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar, Timer
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.io import CheckpointIO

from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.checkpoints import (
    EpochCheckpoint,
    WholeCheckpoints,
    WithinEpochCheckpoint,
    is_whole,
    load_checkpoint,
)
from taiyaku.lightning_modules.callbacks.reporting import Reporter
from taiyaku.lightning_modules.training import TrainedModule
from taiyaku.storage.atomic import claim, remove, remove_drafts, text_output
from taiyaku.storage.run_files import RunFiles, RunStamp

log = logging.getLogger(__name__)


def as_list(given: object) -> list[Any]:
    """What a Trainer takes as one thing, several, or a switch."""
    return (
        []
        if given is None or isinstance(given, bool)
        else [*given]
        if isinstance(given, list | tuple)
        else [given]
    )


def with_whole_checkpoints(given: object) -> list[Any]:
    """A Trainer's plugins, and our checkpoint writer unless one of them is a writer."""
    plugins = as_list(given)
    return (
        plugins
        if any(isinstance(plugin, CheckpointIO) for plugin in plugins)
        else [*plugins, WholeCheckpoints()]
    )


def _watched(callbacks: list[Any]) -> tuple[str, str] | None:
    """The metric and the mode by which a user's own callbacks tell the best epoch."""
    watching = (
        one
        for kind in (ModelCheckpoint, EarlyStopping)
        for one in callbacks
        if isinstance(one, kind)
    )
    return next(((one.monitor, one.mode) for one in watching if one.monitor), None)


class RunFolder(Callback):
    """Keeps a run's files in `path`, and exports its model at the end.

    An unfinished run with the same `settings` and `data` goes on from `checkpoint`. A run that is
    replaced, by `overwrite` or by continuing the checkpoint `start`, stays as it is until the new
    one has finished.
    """

    def __init__(
        self,
        path: str | Path,
        settings: dict[str, Any] | None = None,
        data: object = None,
        overwrite: bool = False,
        start: str | Path | None = None,
    ) -> None:
        self.home = self.work = RunFiles(Path(path).expanduser())
        self.settings = settings or {}
        self._lock: BaseFileLock | None = None
        self._timed: WithinEpochCheckpoint | None = None
        self.home.refuse_foreign_files()
        self.continues = start is not None and Path(start).resolve() == self.home.last.resolve()
        self.stamp = RunStamp.of(self.settings, data, None if self.continues else start)

        def resumes(files: RunFiles) -> bool:
            return (
                files.is_unfinished(self.stamp)
                and files.last.is_file()
                and (not overwrite or is_whole(files.last))
            )

        if self.home.has_results and not (self.continues or resumes(self.home)):
            if not (overwrite or start):
                raise TaiyakuError(
                    f"{path} holds a finished run, or one with other settings or data. Name another --output, "
                    "or replace that run with --overwrite."
                )
            self.work = self.home.replacement(self.stamp)
        self.checkpoint = self.work.last if resumes(self.work) else start

    @property
    def replaces(self) -> bool:
        """Whether a finished run, or another one, gives way to this."""
        return self.work != self.home or self.home.model.exists()

    @staticmethod
    def default_path(
        name: str,
        settings: dict[str, Any],
        data: object,
        start: str | None = None,
        root: str = "runs",
    ) -> Path:
        """The first of `runs/NAME`, `runs/NAME-2` and so on that holds this run unfinished, or else
        a new one.
        """

        def numbered(number: int) -> Path:
            return Path(root, name if number == 1 else f"{name}-{number}")

        taken = list(takewhile(Path.exists, map(numbered, count(1))))
        stamp = RunStamp.of(settings, data, start)
        return next(
            (path for path in taken if RunFiles(path).is_unfinished(stamp)),
            numbered(len(taken) + 1),
        )

    def trainer_options(
        self, monitor: str | None = None, minutes: float = 15, **options: Any
    ) -> dict[str, Any]:
        """A Trainer's `options`, with our callbacks, logger and plugin added to any that they name.

        The best epoch is exported: by the metric of a ModelCheckpoint or an EarlyStopping among the
        callbacks, or else by the highest `monitor`. Without either it is the last. A checkpoint is
        taken every few `minutes`.
        """
        callbacks = [*as_list(options.get("callbacks")), self]
        plugins = with_whole_checkpoints(options.get("plugins"))
        if options.get("enable_checkpointing") is not False:
            # Lightning's timer would count the time of earlier jobs too, and so stop a run that
            # goes on at once.
            seconds = Timer(options.get("max_time")).time_remaining()
            options["max_time"] = None
            self._timed = timed = WithinEpochCheckpoint(self.work.last, minutes, seconds)
            if best := _watched(callbacks) or (monitor and (monitor, "max")):
                callbacks.append(EpochCheckpoint(self.work.best, timed.cut_an_epoch_short, *best))
            callbacks += [EpochCheckpoint(self.work.last, timed.cut_an_epoch_short), timed]
        own_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        if options.get("enable_progress_bar") is not False:
            callbacks.append(Reporter(bar=not own_bar))
        csv = CSVLogger(self.work.path, name=self.work.logs.name, flush_logs_every_n_steps=10)
        loggers = options.get("logger") is not False and [csv, *as_list(options.get("logger"))]
        added = {
            "callbacks": callbacks,
            "plugins": plugins,
            "logger": loggers,
            "enable_progress_bar": own_bar,
        }
        return options | added | {"default_root_dir": self.work.path}

    def open(self, keep_logs: bool = False) -> None:
        """Take the folder from other runs, and record the settings. Only the first rank does."""
        if self._lock:
            return
        self._lock = claim(self.home.path)
        remove_drafts(self.work.last.parent)
        if self.checkpoint == self.work.last:
            log.info("Going on from %s", self.checkpoint)
        elif not self.continues:
            self.work.clear(keep_logs)
        if self.work != self.home:
            log.info(
                "Working in %s. The earlier run stays until this one has finished.", self.work.path
            )
        self.work.write_stamp(self.stamp)
        with text_output(self.work.config) as file:
            yaml.safe_dump(self.settings, file, allow_unicode=True, sort_keys=False)

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if stage == "fit" and trainer.is_global_zero:
            # The loggers have made their folders by now.
            self.open(keep_logs=True)

    def on_fit_end(self, trainer: Any, pl_module: LightningModule) -> None:
        if self._lock and self._timed and self._timed.out_of_time:
            log.info(
                "Stopped at max_time, and saved step %d. Run the same command to go on.",
                trainer.global_step,
            )
            self._release()
        if trainer.fast_dev_run:
            self._release()
        if not self._lock:
            return
        assert isinstance(pl_module, TrainedModule)
        if self.work.best.is_file():
            pl_module.load_state_dict(load_checkpoint(self.work.best)["state_dict"])
        pl_module.export(
            self.home.model,
            {key: value for key, value in self.settings.items() if key != "trainer"},
        )
        log.info(
            "The model is in %s; use it with --model.encoder %s", self.home.model, self.home.model
        )

    def teardown(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        """The loggers have written their last by now."""
        if self._lock:
            if self.work != self.home:
                self.home.take_over(self.work, keep_logs=self.stamp.start is not None)
            for abandoned in self.home.replacements():
                remove(abandoned)
        self._release()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        self._release()

    def _release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None
