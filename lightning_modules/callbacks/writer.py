"""The runner's parts as a callback, for the blocks that a Trainer predicts on any number of ranks."""

import logging
import signal
from pathlib import Path
from typing import IO, Any, Protocol

from lightning.pytorch import Callback, LightningModule, Trainer

from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import asks_for_json_lines
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import BlockWriter, Parts, Result
from taiyaku.lightning_modules.cluster import patient_barrier, requeue, requeue_signal
from taiyaku.signals import stop_on_sigterm
from taiyaku.storage.atomic import check_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.work_folder import WorkFolder

log = logging.getLogger(__name__)


class Source(Protocol):
    """What the writer needs of a DataModule, once it is set up."""

    unit: str

    @property
    def size(self) -> int: ...
    @property
    def block_size(self) -> int: ...
    @property
    def files(self) -> list[Path]: ...
    @property
    def identity(self) -> object: ...
    def no_skips(self) -> Skipped: ...
    def plan_predictions(self, finished: frozenset[int], format: str) -> None: ...


def _is_everything(limit: float) -> bool:
    """To Lightning, 1.0 is all batches and 1 is one."""
    return isinstance(limit, float) and limit == 1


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
        self.bar = bar
        self.output = None if output is None else Path(output).expanduser()
        self.stdout = stdout
        self.format = format or ("jsonl" if asks_for_json_lines(self.output) else "")
        self.work: WorkFolder | None = None
        self.writer: BlockWriter | None = None

    def open(self, module: Any, source: Source, leader: bool) -> None:
        """Check the format and the output, which the `leader` takes from other runs."""
        self.format = self.format or module.formats[0]
        if self.format not in module.formats:
            raise TaiyakuError(
                f"--format is {' or '.join(module.formats)} for this recipe, not {self.format}."
            )
        check_output(self.output, source.files)
        if not source.size:
            raise TaiyakuError("The corpus is empty.")
        if leader and not self.work:
            self.work = WorkFolder(self.output)

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if stage != "predict":
            return
        if trainer.datamodule is None or not _is_everything(trainer.limit_predict_batches):
            raise TaiyakuError(
                "predict answers for every line of a DataModule. To try a part, give it a shorter file."
            )
        self.source: Source = trainer.datamodule
        self.open(pl_module, self.source, trainer.is_global_zero)
        sizes = self.source.size, self.source.block_size, self.source.unit
        parts = Parts.open(self.work, self._key(trainer, pl_module), *sizes) if self.work else None
        self.parts, finished = trainer.strategy.broadcast((parts, parts and parts.finished()))
        self.source.plan_predictions(finished, self.format)
        # On unlike devices, one rank may end hours before another.
        self._wait_for_all_ranks = patient_barrier()

    def _key(self, trainer: Trainer, module: Any) -> str:
        checkpoints = [Path(trainer.ckpt_path)] if trainer.ckpt_path else []
        hardware = trainer.precision, getattr(self.source, "batch_size", None)
        return fingerprint(
            module.identity, self.source.identity, hardware, self.format, files=checkpoints
        )

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning's own handler would ignore the signal here. Finished blocks are already safe.
        stop_on_sigterm()
        if warning := requeue_signal(trainer):
            signal.signal(warning, lambda *_: requeue() if trainer.is_global_zero else None)

    def on_predict_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.writer = BlockWriter(
            self.parts, self.format, trainer.world_size, self.bar and trainer.is_global_zero
        )

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Result, *_: Any, **__: Any
    ) -> None:
        assert self.writer
        check = self.source.no_skips()
        for line, cause in outputs.skipped:
            check.add(line, cause)
        self.writer.add(outputs)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert self.writer
        self.writer.close(finished=True)
        self._wait_for_all_ranks()
        if self.work:
            source = self.source
            skipped = self.source.no_skips()
            self.parts.join(self.output, self.stdout, skipped.add)
            self.work.finish()
            log.info(
                "Wrote %s %s to %s; %s.",
                f"{source.size:,}",
                source.unit,
                self.output or "stdout",
                skipped,
            )
        self.work = self.writer = None

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        if self.writer:
            self.writer.close(finished=False)
        if self.work:
            self.work.leave()
        self.work = self.writer = None
