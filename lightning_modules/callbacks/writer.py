"""The runner's steps as a callback, for the blocks that a Trainer predicts on its ranks."""

import logging
import signal
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Protocol

from lightning.pytorch import Callback, Trainer

from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import asks_for_json_lines
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import Result
from taiyaku.jobs.runner import open_parts, storing
from taiyaku.lightning_modules.callbacks.introduction import Introduction
from taiyaku.lightning_modules.cluster import patient_barrier, requeue, requeue_signal
from taiyaku.signals import stop_on
from taiyaku.storage.atomic import check_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.work_folder import WorkFolder

log = logging.getLogger(__name__)


class Source(Protocol):
    """What the writer needs of a DataModule, once it is set up."""

    unit: str
    size: int
    block_size: int
    files: list[Path]
    identity: object

    def no_skips(self) -> Skipped: ...
    def plan_predictions(self, finished: frozenset[int], format: str) -> None: ...


class OrderedWriter(Callback):
    """Writes one answer for each record of a DataModule's corpus to `output`, or else to `stdout`.

    Each rank stores its blocks as parts beside the output, and rank 0 joins them at the end. The
    same job skips the parts that an earlier run finished. Without a `format`, the output's name
    decides.
    """

    def __init__(
        self,
        output: str | Path | None,
        format: str | None = None,
        stdout: IO[str] | None = None,
        bar: bool = True,
    ) -> None:
        self.output = Path(output).expanduser() if output else None
        self.format = format or ("jsonl" if asks_for_json_lines(self.output) else "")
        self.stdout = stdout
        self.bar = bar
        self.work: WorkFolder | None = None
        self._held = ExitStack()

    def open(self, module: Any, source: Source, leader: bool) -> None:
        """Check the format and the output, which the `leader` takes from other runs."""
        self.source = source
        self.format = self.format or module.formats[0]
        if self.format not in module.formats:
            raise TaiyakuError(
                f"--format is {' or '.join(module.formats)} for this recipe, not {self.format}."
            )
        check_output(self.output, source.files)
        if not source.size:
            raise TaiyakuError("The corpus is empty.")
        if leader and not self.work:
            self.work = self._held.enter_context(WorkFolder(self.output))
            self._held.callback(setattr, self, "work", None)

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if stage != "predict":
            return
        source = trainer.datamodule
        # To Lightning, a limit of 1.0 is all batches, and 1 is one.
        if source is None or str(trainer.limit_predict_batches) != "1.0":
            raise TaiyakuError(
                "predict answers for every line of a DataModule. To try a part, give it a shorter "
                "file."
            )
        # A block's size may depend on the module, whose own callbacks are set up after this one.
        for callback in trainer.callbacks:
            if isinstance(callback, Introduction):
                callback.setup(trainer, pl_module, stage)
        self.open(pl_module, source, trainer.is_global_zero)
        plan = None
        if self.work:
            hardware = trainer.precision, getattr(source, "batch_size", None)
            checkpoint = trainer.ckpt_path and fingerprint(files=[Path(trainer.ckpt_path)])
            identity = pl_module.identity, source.identity, self.format, hardware, checkpoint
            parts = open_parts(self.work, identity, source.size, source.block_size, source.unit)
            plan = parts, parts.finished()
        self.parts, finished = trainer.strategy.broadcast(plan)
        source.plan_predictions(finished, self.format)
        # On unlike devices, one rank may end hours before another.
        self._wait_for_all_ranks = patient_barrier()

    def on_predict_start(self, trainer: Trainer, *_: object) -> None:
        # Lightning's own handler would ignore the signal here. Finished blocks are already safe.
        stop_on(signal.SIGTERM)
        if warning := requeue_signal(trainer):
            signal.signal(warning, lambda *_: requeue(trainer))
        self._storing = self._held.enter_context(ExitStack())
        shown = self.bar and trainer.is_global_zero
        self._store = self._storing.enter_context(
            storing(self.parts, self.format, trainer.world_size, shown)
        )

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: object, outputs: Result, *_: object
    ) -> None:
        """A strict run stops at the first line that is skipped, and not at the end."""
        check = self.source.no_skips()
        for note in outputs.skipped:
            check.add(*note)
        self._store(outputs)

    def on_predict_end(self, *_: object) -> None:
        self._storing.close()
        self._wait_for_all_ranks()
        if self.work:
            skipped = self.source.no_skips()
            self.parts.join(self.output, self.stdout, skipped.add)
            amount = f"{self.parts.size:,} {self.parts.unit}"
            log.info("Wrote %s to %s; %s.", amount, self.output or "stdout", skipped)
        self._held.close()

    def on_exception(self, trainer: Trainer, pl_module: object, exception: BaseException) -> None:
        self._held.__exit__(type(exception), exception, exception.__traceback__)
