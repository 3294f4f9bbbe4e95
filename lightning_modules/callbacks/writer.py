"""Writing predictions in input order, from any number of ranks."""

import logging
import signal
from pathlib import Path
from typing import IO, Any, Protocol

from lightning.pytorch import Callback, LightningModule, Trainer

from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.progress import progress
from taiyaku.storage.atomic import text_output
from taiyaku.storage.parts import Parts, WorkFolder, folder_for

log = logging.getLogger(__name__)


class Prediction(Protocol):
    """What `predict_step` gives for one numbered block of the input."""

    @property
    def index(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def skipped(self) -> list[tuple[int, str]]: ...
    def render(self, format: str) -> str: ...


class Source(Protocol):
    """What the writer needs of a DataModule, once it is set up."""

    unit: str
    finished: frozenset[int]

    @property
    def size(self) -> int: ...
    @property
    def block_size(self) -> int: ...
    def no_skips(self) -> Skipped: ...


class OrderedWriter(Callback):
    """Each rank stores its blocks as parts beside the output, and rank 0 joins them at the end.

    A run with the same `fingerprint` skips the parts that an earlier one finished.
    """

    def __init__(
        self,
        source: Source,
        output: Path | None,
        stdout: IO[str],
        format: str,
        fingerprint: str,
        leader: bool,
    ) -> None:
        self.source, self.output, self.stdout, self.format = source, output, stdout, format
        self.parts = Parts(Path())
        if leader:
            self.work = WorkFolder(output)
            self.parts = Parts(folder_for(self.work.path, fingerprint))

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        finished = self.parts.finished() if trainer.is_global_zero else frozenset()
        self.parts, self.source.finished = trainer.strategy.broadcast((self.parts, finished))

    def on_predict_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning's handler would ignore the signal here. Finished blocks are already safe.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        source = self.source
        if trainer.is_global_zero:
            done = min(len(source.finished) * source.block_size, source.size)
            if done:
                log.info("Going on after the %s %s that an earlier run finished.", f"{done:,}", source.unit)
            self.bar = progress("Predicting", source.unit, total=source.size, initial=done)

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Prediction, *_: Any, **__: Any
    ) -> None:
        skipped, check = outputs.skipped, self.source.no_skips()
        for line, cause in skipped:
            check.add(line, cause)
        self.parts.write(outputs.index, outputs.render(self.format), skipped)
        if trainer.is_global_zero:
            # Blocks are dealt out in turn, so the other ranks are about as far on.
            self.bar.update(min(outputs.size * trainer.world_size, self.bar.total - self.bar.n))

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.strategy.barrier()
        if not trainer.is_global_zero:
            return
        self.bar.update(self.bar.total - self.bar.n)
        self.bar.close()
        source, skipped = self.source, self.source.no_skips()
        with text_output(self.output, self.stdout) as output:
            for index in range(-(-source.size // source.block_size)):
                for line, cause in self.parts.copy(index, output):
                    skipped.add(line, cause)
        self.work.finish()
        log.info("Wrote %s %s to %s; %s.", f"{source.size:,}", source.unit, self.output or "stdout", skipped)
