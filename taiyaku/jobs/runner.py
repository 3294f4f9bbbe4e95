"""Running a job's blocks: in order, under a lock, on any number of devices, and from where a
stopped run ended.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch

from taiyaku.encoders.hardware import choose_device
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import BlockWriter, Parts, Result
from taiyaku.storage.watch import Watch
from taiyaku.storage.work_folder import WorkFolder
from taiyaku.workers import blocks_of

Record = TypeVar("Record")


class Job(ABC):
    """Work on numbered blocks of records. It is pickled for other processes, and holds no model
    until it starts.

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
    records: Iterable[Record], size: int, indices: Iterable[int], watch: Watch
) -> Iterator[tuple[int, list[Record]]]:
    """For an input that cannot seek: all its records are read, and other blocks are passed over."""
    wanted = set(indices)
    with watch:
        for index, block in enumerate(blocks_of(records, size)):
            if index in wanted:
                watch.check()
                yield index, block


def _work(
    job: Job, parts: Parts, waiting: Sequence[int], ranks: int, rank: int, device: torch.device
) -> None:
    work = job.start(device)
    with BlockWriter(parts, job.format, ranks, shown=rank == 0) as writer:
        for block in job.blocks(parts.block_size, waiting[rank::ranks], device):
            writer.add(work(block))


@contextmanager
def finished_parts(job: Job, output: Path | None, devices: int = 1) -> Iterator[Parts]:
    """Do the blocks that no earlier run for `output` has finished.

    The parts are kept unless the block succeeds.
    """
    device = choose_device(job.device)
    if devices > 1 and device.index is not None:
        raise TaiyakuError(
            f"{device} is one device. Leave its number out, and choose GPUs by CUDA_VISIBLE_DEVICES."
        )
    if devices > 1 and device.type != "cpu":
        choose_device(f"{device.type}:{devices - 1}")
    with WorkFolder(output) as work:
        parts = Parts.open(
            work,
            (job.identity, job.format, device.type),
            job.size,
            job.block_size(device.type),
            job.unit,
        )
        waiting = sorted(set(parts.indices) - parts.finished())
        ranks = min(devices, len(waiting))
        if ranks > 1:
            from taiyaku.jobs.devices import on_each_device

            on_each_device(partial(_work, job, parts, waiting, ranks), device.type, ranks)
        elif ranks:
            _work(job, parts, waiting, 1, 0, device)
        yield parts
