"""Knowing which files of a shared folder we wrote, so that only those are replaced."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing, text_output
from taiyaku.storage.fingerprint import fingerprint

LEDGER = ".taiyaku-files.json"


class Ledger:
    """For files whose names we choose, such as a report's. It keeps a digest of each, so an edited one is safe too."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.digests = folder, dict[str, str]()
        with suppress(FileNotFoundError, ValueError, TypeError):
            self.digests = dict(json.loads((folder / LEDGER).read_bytes()))

    def refuse_foreign(self, paths: Iterable[Path]) -> None:
        for path in paths:
            ours = path.is_file() and not path.is_symlink() and fingerprint(files=[path]) == self.digests.get(path.name)
            if (path.exists() or path.is_symlink()) and not ours:
                raise TaiyakuError(
                    f"{path} would be replaced, and is not as Taiyaku wrote it. Move it, or name another --output."
                )

    def record(self, paths: Iterable[Path]) -> None:
        self.digests |= {path.name: fingerprint(files=[path]) for path in paths}
        with text_output(self.folder / LEDGER) as file:
            json.dump(self.digests, file)

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A free name for a file that becomes `name` if the block succeeds."""
        self.refuse_foreign([self.folder / name])
        with replacing(self.folder / name) as draft:
            yield draft
        self.record([self.folder / name])
