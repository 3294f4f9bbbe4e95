"""A long output kept as numbered parts, so that processes can share it and a stopped run can go on."""

import json
import logging
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol, Self, TextIO, cast

from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.atomic import replacing, text_output
from taiyaku.storage.work_folder import WorkFolder

log = logging.getLogger(__name__)

Notes = list[tuple[int, str]]
"""Line numbers, each with the cause of its skipping or something else to tell the user."""
OnNote = Callable[[int, str], None]


class Result(Protocol):
    """The answers for one numbered block of the input."""

    @property
    def index(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def skipped(self) -> Notes: ...
    def render(self, format: str) -> bytes: ...


@dataclass(frozen=True)
class TextResult:
    """A `Result` that is in its format already."""

    index: int
    size: int
    text: str
    skipped: Notes

    def render(self, format: str) -> bytes:
        return self.text.encode()


@dataclass(frozen=True)
class Parts:
    """The answers for `size` records, called `unit`.

    A part's file has a checksum, its notes and its output.
    """

    folder: Path
    size: int
    block_size: int
    unit: str

    @classmethod
    def open(
        cls, work: WorkFolder, identity: object, size: int, block_size: int, unit: str
    ) -> "Parts":
        parts = cls(work.folder_for(identity, size, block_size), size, block_size, unit)
        if parts.done:
            log.info(
                "Going on after the %s %s that an earlier run finished.", f"{parts.done:,}", unit
            )
        return parts

    @property
    def indices(self) -> range:
        return range(-(-self.size // self.block_size))

    def finished(self) -> frozenset[int]:
        return frozenset(int(path.name) for path in self.folder.iterdir() if path.name.isdecimal())

    @property
    def done(self) -> int:
        return min(len(self.finished()) * self.block_size, self.size)

    def write(self, result: Result, format: str) -> None:
        content = f"{json.dumps(result.skipped)}\n".encode() + result.render(format)
        with replacing(self.folder / str(result.index)) as draft, draft.open("wb") as file:
            file.writelines([b"%08x" % zlib.crc32(content), content])

    def read(self, on_note: OnNote = lambda *_: None) -> Iterator[bytes]:
        """Each part's output, in order."""
        for path in (self.folder / str(index) for index in self.indices):
            stored = path.read_bytes()
            if stored[:8] != b"%08x" % zlib.crc32(stored[8:]):
                path.unlink()
                raise TaiyakuError(
                    f"{path} was damaged. Run the same command, which makes that part again."
                )
            notes, _, content = stored[8:].partition(b"\n")
            for line, note in json.loads(notes):
                on_note(line, note)
            yield content

    def join(
        self, output: Path | None, stdout: IO[str] | None = None, on_note: OnNote = lambda *_: None
    ) -> None:
        with text_output(output, stdout) as text:
            text.flush()
            for content in self.read(on_note):
                if hasattr(text, "buffer"):
                    cast(TextIO, text).buffer.write(content)
                else:
                    text.write(content.decode())


class BlockWriter:
    """Stores each result while the next is computed.

    With several `ranks`, only the first one's progress is `shown`.
    """

    def __init__(self, parts: Parts, format: str, ranks: int = 1, shown: bool = True) -> None:
        self.parts = parts
        self.format = format
        self.ranks = ranks
        self._bar = (
            progress("Predicting", parts.unit, total=parts.size, initial=parts.done)
            if shown
            else None
        )
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def add(self, result: Result) -> None:
        if self._pending:
            self._pending.result()
        self._pending = self._thread.submit(self.parts.write, result, self.format)
        if self._bar is not None:
            # Ranks take blocks in turn, so the others are about as far on.
            self._bar.update(min(result.size * self.ranks, self._bar.total - self._bar.n))

    def close(self, finished: bool) -> None:
        """Wait for the last part."""
        self._thread.shutdown()
        if finished and self._pending:
            self._pending.result()
        if self._bar is not None:
            self._bar.update((self._bar.total - self._bar.n) * finished)
            self._bar.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.close(finished=error is None)
