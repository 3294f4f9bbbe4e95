"""Working through numbered blocks of records with an aligner, so that a stopped run can go on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from taiyaku.alignment.settings import AlignerSettings
from taiyaku.alignment.stream import default_buffer_size
from taiyaku.bitext.grids import GridMaker
from taiyaku.encoders.hardware import choose_device
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.parts import BlockWriter, Parts, WorkFolder, folder_for
from taiyaku.version import __version__

Record = TypeVar("Record")
Notes = list[tuple[int, str]]
"""Line numbers, each with something to tell the user."""


@dataclass(frozen=True)
class _Block:
    index: int
    size: int
    text: str
    skipped: Notes

    def render(self, format: str) -> bytes:
        return self.text.encode()


@contextmanager
def finished_blocks(
    size: int,
    blocks: Callable[[int, Iterable[int]], Iterator[tuple[int, list[Record]]]],
    work: Callable[[GridMaker, list[Record]], tuple[str, Notes]],
    settings: AlignerSettings,
    key: str,
    output: Path | None,
) -> Iterator[BlockWriter]:
    """Do `work` on the blocks of `size` records that no run with this `key` has finished, and give the parts.

    `blocks` is as `ParallelCorpus.blocks`. The parts are deleted once the caller has used them without an error.
    """
    device, folder = choose_device(settings.device), WorkFolder(output)
    try:
        block_size = default_buffer_size(device.type)
        parts = Parts(folder_for(folder.path, fingerprint(__version__, key, settings.identity, block_size)))
        waiting = sorted(set(range(-(-size // block_size))) - parts.finished())
        grids = GridMaker.load(settings) if waiting else None
        with BlockWriter(parts, "text", size, block_size, "pairs") as writer:
            for index, records in blocks(block_size, waiting):
                assert grids
                writer.add(_Block(index, len(records), *work(grids, records)))
        yield writer
        folder.finish()
    finally:
        folder.leave()
