"""A job that looks at the aligner's grid for each record."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import torch

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.bitext.grids import GridMaker
from taiyaku.jobs.parts import Notes, TextResult
from taiyaku.jobs.runner import Job

Block = tuple[int, list[Any]]


class Records(Protocol):
    """As a `ParallelCorpus` is."""

    @property
    def size(self) -> int: ...
    @property
    def fingerprint(self) -> str: ...
    def blocks(self, size: int, indices: Iterable[int]) -> Iterable[Block]: ...


class GridJob(Job):
    """`work` gives the text and the notes for some records. It also takes the `options`."""

    def __init__(
        self,
        records: Records,
        settings: AlignerSettings,
        work: Callable[..., tuple[str, Notes]],
        *options: object,
    ) -> None:
        self.records = records
        self.settings = settings
        self.work = work
        self.options = options
        self.size = records.size
        self.device = settings.device
        self.identity = records.fingerprint, settings.identity, work.__qualname__, options

    def block_size(self, device_type: str) -> int:
        return default_buffer_size(device_type, self.settings.block_maker())

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterable[Block]:
        return self.records.blocks(size, indices)

    def start(self, device: torch.device) -> Callable[[Block], TextResult]:
        grids = GridMaker(self.settings.block_maker(), self.settings.load(device))

        def work_on(block: Block) -> TextResult:
            index, records = block
            return TextResult(index, *self.work(grids, records, *self.options))

        return work_on
