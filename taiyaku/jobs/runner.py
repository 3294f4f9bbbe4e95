"""Running a job's blocks: in order, under a lock, on many devices, and from where a run stopped.

`finished_parts` runs a `Job`. When a Trainer makes and computes the blocks, `OrderedWriter` takes
the same steps around its loop: `WorkFolder`, `open_parts` and `storing`.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch

from taiyaku.encoders.hardware import choose_device
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import Parts, Result
from taiyaku.progress import progress
from taiyaku.storage.watch import Watch
from taiyaku.storage.work_folder import WorkFolder
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

Record = TypeVar("Record")


class Job(ABC):
    """Work on numbered blocks of records.

    It is pickled for other processes, and holds no model until it starts.

    Attributes:
        size: The number of records.
        identity: All that the results depend on, but for the code and the device.
        device: The name of the device, or None for the best kind that there is.
        unit: What a record is called.
        format: What its results are rendered in.
    """

    size: int
    identity: object
    device: str | None
    unit = "pairs"
    format = ""

    @abstractmethod
    def block_size(self, device_type: str) -> int: ...

    @abstractmethod
    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterable[Any]:
        """The blocks with these rising numbers. Block n always holds the same records."""

    @abstractmethod
    def start(self, device: torch.device) -> Callable[[Any], Result]:
        """Loads the model, and gives the function from a block to its results."""


def chosen_blocks(
    records: Iterable[Record], size: int, indices: Iterable[int], watch: Watch | None = None
) -> Iterator[tuple[int, list[Record]]]:
    """For an input that cannot seek: all its records are read, and other blocks are passed over."""
    wanted = set(indices)
    watch = watch or Watch([])
    with watch:
        for index, block in enumerate(blocks_of(records, size)):
            if index in wanted:
                watch.check()
                yield index, block


def open_parts(work: WorkFolder, identity: object, size: int, block_size: int, unit: str) -> Parts:
    """The parts of the job with this `identity`, of which earlier runs may have finished some."""
    parts = Parts(work.folder_for(identity, size, block_size), size, block_size, unit)
    if parts.done:
        log.info(f"Going on after the {parts.done:,} {unit} that an earlier run finished.")
    return parts


@contextmanager
def storing(
    parts: Parts, format: str, ranks: int, shown: bool
) -> Iterator[Callable[[Result], None]]:
    """Gives a function that stores a result while the next is computed.

    Of several `ranks`, only one should have its progress `shown`.
    """
    with (
        progress("Predicting", parts.unit, None, parts.size, parts.done, shown) as bar,
        ThreadPoolExecutor(1) as thread,
    ):
        writing = thread.submit(lambda: None)

        def store(result: Result) -> None:
            nonlocal writing
            writing.result()
            writing = thread.submit(parts.write, result, format)
            # Ranks take blocks in turn, so the others are about as far on.
            bar.update(min(parts.block_size * ranks, parts.size - bar.n))

        yield store
        writing.result()
        bar.update(parts.size - bar.n)


def _work(
    job: Job, parts: Parts, waiting: list[int], ranks: int, rank: int, device: torch.device
) -> None:
    compute = job.start(device)
    with storing(parts, job.format, ranks, shown=rank == 0) as store:
        for block in job.blocks(parts.block_size, waiting[rank::ranks], device):
            store(compute(block))


@contextmanager
def finished_parts(job: Job, output: Path | None, devices: int = 1) -> Iterator[Parts]:
    """Do the blocks that no earlier run for `output` has finished.

    The parts are kept unless the `with` block succeeds.
    """
    device = choose_device(job.device)
    kind = device.type
    if devices > 1 and device.index is not None:
        raise TaiyakuError(
            f"{device} is one device. Leave its number out, and choose GPUs by "
            "CUDA_VISIBLE_DEVICES."
        )
    if devices > 1 and kind != "cpu":
        choose_device(f"{kind}:{devices - 1}")
    with WorkFolder(output) as work:
        identity = job.identity, job.format, kind
        parts = open_parts(work, identity, job.size, job.block_size(kind), job.unit)
        waiting = sorted(set(parts.indices) - parts.finished())
        ranks = min(devices, len(waiting))
        work_of_rank = partial(_work, job, parts, waiting, ranks)
        if ranks > 1:
            from taiyaku.jobs.devices import on_each_device

            on_each_device(work_of_rank, kind, ranks)
        elif ranks:
            work_of_rank(0, device)
        yield parts
