"""A long output kept as numbered parts, so that ranks can share it and a stopped run can go on."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from taiyaku.storage.atomic import remove, replacing


def work_folder(output: Path) -> Path:
    """Where the unfinished work for `output` is kept."""
    return output.with_name(f".{output.name}.parts")


@dataclass(frozen=True)
class Parts:
    """A part's file has its skipped lines as JSON on the first line, then its share of the output."""

    folder: Path

    @classmethod
    def start(cls, work: Path, fingerprint: str) -> "Parts":
        """The parts made with this `fingerprint` so far. Those of other inputs or settings are deleted."""
        for other in work.iterdir():
            if other.is_dir() and other.name != fingerprint:
                remove(other)
        (work / fingerprint).mkdir(exist_ok=True)
        return cls(work / fingerprint)

    def finished(self) -> frozenset[int]:
        return frozenset(int(path.name) for path in self.folder.iterdir() if path.name.isdecimal())

    def write(self, index: int, text: str, skipped: list[tuple[int, str]]) -> None:
        with (
            replacing(self.folder / str(index)) as draft,
            draft.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.write(f"{json.dumps(skipped)}\n{text}")
            file.flush()
            os.fsync(file.fileno())

    def copy(self, index: int, output: IO[str]) -> list[tuple[int, str]]:
        """Append one part to `output`, and give its skipped lines."""
        with (self.folder / str(index)).open(encoding="utf-8", newline="\n") as file:
            skipped = json.loads(file.readline())
            shutil.copyfileobj(file, output)
        return skipped
