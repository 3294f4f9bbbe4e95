"""A long output kept as numbered parts, so that ranks can share it and a stopped run can go on."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from taiyaku.storage.atomic import claim, is_stream, remove, remove_drafts, replacing


class WorkFolder:
    """Where the unfinished work for an output is kept, held against other runs.

    It is `.NAME.parts` beside the output. Work for stdout or a pipe is kept only while this process lasts.
    """

    def __init__(self, output: Path | None) -> None:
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
        self._lock.release()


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

    def write(self, index: int, text: str, skipped: list[tuple[int, str]]) -> None:
        with replacing(self.folder / str(index)) as draft:
            draft.write_text(f"{json.dumps(skipped)}\n{text}", encoding="utf-8", newline="\n")

    def copy(self, index: int, output: IO[str]) -> list[tuple[int, str]]:
        """Append one part to `output`, and give its skipped lines."""
        with (self.folder / str(index)).open(encoding="utf-8", newline="\n") as file:
            skipped = json.loads(file.readline())
            shutil.copyfileobj(file, output)
        return skipped
