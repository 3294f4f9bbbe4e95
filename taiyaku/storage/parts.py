"""A long output kept as numbered parts, so that ranks can share it and a stopped run can go on."""

import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol, Self, TextIO, cast

from taiyaku.progress import progress
from taiyaku.storage.atomic import claim, is_stream, remove, remove_drafts, replacing, text_output

log = logging.getLogger(__name__)


class WorkFolder:
    """Where the unfinished work for an output is kept, held against other runs.

    It is `.NAME.parts` beside the output. Work for stdout or a pipe is kept only while this process lasts.
    """

    def __init__(self, output: Path | None) -> None:
        self._temporary = None
        if output is None or is_stream(output):
            self._temporary = tempfile.TemporaryDirectory(prefix="taiyaku-", ignore_cleanup_errors=True)
            self.path = Path(self._temporary.name)
            self._lock = claim(self.path)
        else:
            output = output.resolve()
            self.path = output.with_name(f".{output.name}.parts")
            self._lock = claim(self.path)
            remove_drafts(output.parent, output.name)

    def finish(self) -> None:
        remove(self.path)
        self.leave()

    def leave(self) -> None:
        """Let another run go on with the work."""
        self._lock.release()
        if self._temporary:
            self._temporary.cleanup()


def folder_for(work: Path, fingerprint: str) -> Path:
    """The folder in `work` for this `fingerprint`. Those of other inputs or settings are deleted."""
    (work / fingerprint).mkdir(parents=True, exist_ok=True)
    for other in work.iterdir():
        if other.is_dir() and other.name != fingerprint:
            remove(other)
    return work / fingerprint


@dataclass(frozen=True)
class Parts:
    """A part's file has its skipped lines as JSON on the first line, then its share of the output."""

    folder: Path

    def finished(self) -> frozenset[int]:
        return frozenset(int(path.name) for path in self.folder.iterdir() if path.name.isdecimal())

    def write(self, index: int, content: bytes, skipped: list[tuple[int, str]]) -> None:
        with replacing(self.folder / str(index)) as draft, draft.open("wb") as file:
            file.writelines([f"{json.dumps(skipped)}\n".encode(), content])

    def copy(self, index: int, output: IO[bytes]) -> list[tuple[int, str]]:
        """Append one part to `output`, and give its skipped lines."""
        with (self.folder / str(index)).open("rb") as file:
            skipped = json.loads(file.readline())
            shutil.copyfileobj(file, output)
        return skipped


class Result(Protocol):
    """The answers for one numbered block of the input."""

    @property
    def index(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def skipped(self) -> list[tuple[int, str]]: ...
    def render(self, format: str) -> bytes: ...


class BlockWriter:
    """Stores the results of a bulk job as parts, each while the next is computed, and shows the progress.

    The job has `size` records, called `unit`, in blocks of `block_size`. With several `ranks`, only the leader's
    writer is `shown`.
    """

    def __init__(
        self, parts: Parts, format: str, size: int, block_size: int, unit: str, ranks: int = 1, shown: bool = True
    ) -> None:
        self.parts, self.format, self.ranks, self.blocks = parts, format, ranks, -(-size // block_size)
        done = min(len(parts.finished()) * block_size, size)
        if done and shown:
            log.info("Going on after the %s %s that an earlier run finished.", f"{done:,}", unit)
        self._bar = progress("Predicting", unit, total=size, initial=done) if shown else None
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def _store(self, result: Result) -> None:
        self.parts.write(result.index, result.render(self.format), result.skipped)

    def add(self, result: Result) -> None:
        if self._pending:
            self._pending.result()
        self._pending = self._thread.submit(self._store, result)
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

    def join(
        self,
        output: Path | None,
        stdout: IO[str] | None = None,
        skip: Callable[[int, str], None] | None = None,
        ending: str = "",
    ) -> None:
        """Write every rank's parts in order and then `ending`. Tell `skip` each skipped record's line and cause."""
        with text_output(output, stdout) as text:
            text.flush()
            for index in range(self.blocks):
                for line, cause in self.parts.copy(index, cast(TextIO, text).buffer):
                    if skip:
                        skip(line, cause)
            text.write(ending)
