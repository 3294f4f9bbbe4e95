"""The one rule for a folder that we write: only our own files are replaced, and all others are
kept.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing, text_output
from taiyaku.storage.fingerprint import digests
from taiyaku.storage.manifest import MANIFEST, read_manifest, write_manifest
from taiyaku.storage.permissions import open_like_folder

LEDGER = ".taiyaku-files.json"


class OwnedFolder:
    """Our files are those that the manifest lists, those that match the ledger, and those that are
    `recognised`.

    A folder that is `what` we make, such as a model, must also be new, empty, or have a manifest of
    one of the `kinds`.
    """

    def __init__(
        self,
        path: Path,
        what: str | None = None,
        kinds: Sequence[str] = (),
        recognised: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self.path = path
        self.what = what
        self.recognised = recognised
        self.ledger = dict[str, str]()
        manifest = read_manifest(path) if kinds and (path / MANIFEST).is_file() else {}
        self.manifest = manifest if manifest.get("kind") in kinds else {}
        with suppress(OSError, ValueError, TypeError):
            self.ledger = dict(json.loads((path / LEDGER).read_bytes()))

    def _is_ours(self, path: Path) -> bool:
        name = str(path.relative_to(self.path))
        if self.manifest and name in (MANIFEST, *self.manifest.get("files", ())):
            return True
        if name in self.ledger:
            return (
                path.is_file()
                and not path.is_symlink()
                and digests(self.path, [path])[name] == self.ledger[name]
            )
        return self.recognised(path)

    def check(self, *names: str | Path) -> None:
        """Refuse the folder, or any of these `names` in it, if it is not ours to replace."""
        is_taken = (
            self.what and not self.manifest and not all(map(self._is_ours, self.path.glob("*")))
        )
        if is_taken or (os.path.lexists(self.path) and not self.path.is_dir()):
            raise TaiyakuError(
                f"{self.path} already exists, and is not {self.what or 'a folder'} that Taiyaku may replace. "
                "Name a new or empty folder."
            )
        for path in map(self.path.joinpath, names):
            if os.path.lexists(path) and not self._is_ours(path):
                raise TaiyakuError(
                    f"{path} would be replaced, and is not as Taiyaku wrote it. Move it, or name another output."
                )

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A free name for a file that becomes `name`.

        The ledger keeps its digest, so an edited copy is safe too.
        """
        self.check(name)
        with replacing(self.path / name) as draft:
            yield draft
        self.ledger |= digests(self.path, [self.path / name])
        with text_output(self.path / LEDGER) as file:
            json.dump(self.ledger, file)

    def rewrite(
        self, kind: str, settings: dict[str, Any], write: Callable[[Path], dict[str, Any]]
    ) -> None:
        """Replace all our files at once.

        `write` fills an empty folder, and gives records for the manifest.
        """
        self.check()
        with replacing(self.path) as draft:
            draft.mkdir()
            records = write(draft)
            open_like_folder(draft.iterdir())
            self.check(*(names := sorted(path.name for path in draft.iterdir())))
            write_manifest(draft, kind, settings, **records, files=names)
            for path in (path for path in self.path.glob("*") if not self._is_ours(path)):
                if path.is_dir() and not path.is_symlink():
                    shutil.copytree(path, draft / path.name, symlinks=True)
                else:
                    shutil.copy2(path, draft / path.name, follow_symlinks=False)
