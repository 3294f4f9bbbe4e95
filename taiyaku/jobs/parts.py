"""A long output as numbered parts, so that processes can share it and a stopped run can go on."""

import json
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing, text_output

Notes = list[tuple[int, str]]
"""Line numbers, each with the cause of its skipping or something else to tell the user."""
OnNote = Callable[[int, str], None]

# zlib's name for the format of gzip, which has a CRC-32.
_GZIP = 31


class Result(Protocol):
    """The answers for one numbered block of the input."""

    @property
    def index(self) -> int: ...
    @property
    def skipped(self) -> Notes: ...
    def render(self, format: str) -> bytes: ...


@dataclass(frozen=True)
class TextResult:
    """A `Result` that is in its format already."""

    index: int
    text: str
    skipped: Notes

    def render(self, format: str) -> bytes:
        return self.text.encode()


@dataclass(frozen=True)
class Parts:
    """The answers for `size` records, which are called `unit`.

    A part's file has a line of notes and then its output, with a checksum and no compression.
    """

    folder: Path
    size: int
    block_size: int
    unit: str

    @property
    def indices(self) -> range:
        return range(math.ceil(self.size / self.block_size))

    def finished(self) -> frozenset[int]:
        return frozenset(int(path.name) for path in self.folder.iterdir() if path.name.isdecimal())

    @property
    def done(self) -> int:
        """The records of the finished parts."""
        return min(len(self.finished()) * self.block_size, self.size)

    def write(self, result: Result, format: str) -> None:
        content = f"{json.dumps(result.skipped)}\n".encode() + result.render(format)
        with replacing(self.folder / str(result.index)) as draft:
            draft.write_bytes(zlib.compress(content, zlib.Z_NO_COMPRESSION, _GZIP))

    def read(self, on_note: OnNote = lambda *_: None) -> Iterator[bytes]:
        """Each part's output, in order."""
        for index in self.indices:
            path = self.folder / str(index)
            try:
                notes, content = zlib.decompress(path.read_bytes(), _GZIP).split(b"\n", 1)
            except zlib.error:
                path.unlink()
                raise TaiyakuError(
                    f"{path} was damaged. Run the same command, which makes that part again."
                ) from None
            for note in json.loads(notes):
                on_note(*note)
            yield content

    def join(
        self, output: Path | None, stdout: IO[str] | None = None, on_note: OnNote = lambda *_: None
    ) -> None:
        with text_output(output, stdout) as text:
            text.flush()
            for content in self.read(on_note):
                if hasattr(text, "buffer"):
                    text.buffer.write(content)
                else:
                    text.write(content.decode())
