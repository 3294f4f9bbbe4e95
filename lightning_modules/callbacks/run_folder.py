"""The folder that `fit` leaves: checkpoints, logs, the resolved config and the model."""

import logging
from pathlib import Path
from typing import Any

import yaml
from filelock import BaseFileLock
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar, Timer
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.io import CheckpointIO

from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.checkpoints import (
    EpochCheckpoint,
    WholeCheckpoints,
    WithinEpochCheckpoint,
    is_whole,
)
from taiyaku.lightning_modules.callbacks.reporting import Headlines, StepBar
from taiyaku.lightning_modules.training import TrainedModule
from taiyaku.storage.atomic import holding, remove, remove_drafts, write_text
from taiyaku.storage.run_files import RunFiles, RunStamp

log = logging.getLogger(__name__)


def as_list(option: object) -> list[Any]:
    """What a Trainer takes as one thing, several, or a switch."""
    if isinstance(option, list | tuple):
        return list(option)
    return [] if isinstance(option, bool | None) else [option]


def of_kind(kind: type, items: list[Any]) -> list[Any]:
    return [item for item in items if isinstance(item, kind)]


def with_whole_checkpoints(option: object) -> list[Any]:
    """A Trainer's plugins, and our checkpoint writer unless one of them is a writer."""
    plugins = as_list(option)
    return plugins if of_kind(CheckpointIO, plugins) else [*plugins, WholeCheckpoints()]


class RunFolder(Callback):
    """Keeps a run's files in `path`, and exports its model at the end.

    An unfinished run with the same `settings` and `data` goes on from `checkpoint`. A run that is
    replaced, by `overwrite` or by continuing the checkpoint `start`, stays as it is until the new
    one has finished.

    Attributes:
        home: The files in `path`.
        work: Where this run writes, which is `home` unless it will replace the run there.
    """

    _lock: BaseFileLock | None = None
    _timed: WithinEpochCheckpoint | None = None

    def __init__(
        self,
        path: str | Path,
        settings: dict[str, Any] | None = None,
        data: object = None,
        overwrite: bool = False,
        start: str | Path | None = None,
    ) -> None:
        self.settings = settings or {}
        self.home = self.work = home = RunFiles(Path(path).expanduser())
        home.refuse_foreign_files()
        self.continues = start and Path(start).resolve() == home.last.resolve()
        self.stamp = RunStamp.of(self.settings, data, None if self.continues else start)

        def can_go_on(run: RunFiles) -> bool:
            is_usable = is_whole if overwrite else Path.is_file
            return run.is_unfinished(self.stamp) and is_usable(run.last)

        if home.has_results and not (self.continues or can_go_on(home)):
            if not (overwrite or start):
                raise TaiyakuError(
                    f"{path} holds a finished run, or one with other settings or data. Name "
                    "another --output, continue that run with --ckpt_path last, or replace it "
                    "with --overwrite."
                )
            self.work = home.replacement(self.stamp)
        self.checkpoint = self.work.last if can_go_on(self.work) else start

    def trainer_options(
        self, monitor: str | None = None, minutes: float = 15, **options: Any
    ) -> dict[str, Any]:
        """A Trainer's `options`, with our callbacks, logger and plugin added to any that they name.

        The best epoch is exported: by the metric of a ModelCheckpoint or an EarlyStopping among the
        callbacks, or else by the highest `monitor`. Without either it is the last. A checkpoint is
        taken every few `minutes`.
        """
        work = self.work
        callbacks = [*as_list(options.get("callbacks")), self]
        has_bar = bool(of_kind(ProgressBar, callbacks))
        if options.get("enable_checkpointing") is not False:
            # Lightning's timer would count the time of earlier jobs too, and so stop a run that
            # goes on at once.
            seconds = Timer(options.pop("max_time", None)).time_remaining()
            self._timed = timed = WithinEpochCheckpoint(work.last, minutes, seconds)
            mode = "max"
            for watcher in of_kind(ModelCheckpoint, callbacks) + of_kind(EarlyStopping, callbacks):
                if watcher.monitor:
                    monitor = watcher.monitor
                    mode = watcher.mode
                    break
            if monitor:
                callbacks.append(
                    EpochCheckpoint(
                        work.best, timed, monitor=monitor, mode=mode, save_weights_only=True
                    )
                )
            callbacks += [EpochCheckpoint(work.last, timed, save_on_train_epoch_end=True), timed]
        if options.get("enable_progress_bar") is not False:
            callbacks += [Headlines()] if has_bar else [Headlines(), StepBar()]
        if options.get("logger") is not False:
            csv = CSVLogger(work.path, work.logs.name, flush_logs_every_n_steps=10)
            options["logger"] = [csv, *as_list(options.get("logger"))]
        return options | {
            "callbacks": callbacks,
            "plugins": with_whole_checkpoints(options.get("plugins")),
            "enable_progress_bar": has_bar,
            "default_root_dir": work.path,
        }

    def open(self, keep_logs: bool = False) -> None:
        """Take the folder from other runs, and record the settings. Only the first rank does."""
        work = self.work
        self._lock = holding(self.home.path).lock
        remove_drafts(work.last.parent)
        if self.checkpoint == work.last:
            log.info("Going on from %s", work.last)
        elif not self.continues:
            work.clear(keep_logs)
        if work is not self.home:
            log.info("Working in %s. The earlier run stays until this one has finished.", work.path)
        work.write_stamp(self.stamp)
        write_text(work.config, yaml.safe_dump(self.settings, allow_unicode=True, sort_keys=False))

    def setup(self, trainer: Trainer, pl_module: object, stage: str) -> None:
        if stage == "fit" and trainer.is_global_zero and not self._lock:
            # The loggers have made their folders by now.
            self.open(keep_logs=True)

    def on_fit_end(self, trainer: Any, pl_module: TrainedModule) -> None:  # type: ignore[override]
        if not self._lock or trainer.fast_dev_run:
            self._release()
        elif self._timed and self._timed.out_of_time:
            step = trainer.global_step
            log.info("Stopped at max_time, and saved step %d. Run the same command to go on.", step)
            self._release()
        else:
            if self.work.best.is_file():
                best = WholeCheckpoints().load_checkpoint(self.work.best)
                pl_module.load_state_dict(best["state_dict"])
            model = self.home.model
            record = {key: value for key, value in self.settings.items() if key != "trainer"}
            pl_module.export(model, record)
            log.info("The model is in %s; use it with --model.encoder %s", model, model)

    def teardown(self, *_: Any, **__: Any) -> None:
        """The loggers have written their last by now."""
        if not self._lock:
            return
        if self.work is not self.home:
            self.home.clear(keep_logs=bool(self.stamp.start))
            self.home.take_over(self.work)
            self.home.write_stamp(self.stamp)
        for abandoned in self.home.replacements():
            remove(abandoned)
        self._release()

    def _release(self, *_: Any, **__: Any) -> None:
        if self._lock:
            self._lock.release()
        self._lock = None

    on_exception = _release
