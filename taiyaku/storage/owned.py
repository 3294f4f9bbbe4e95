"""The one rule for a folder that we write: only our files are replaced, and all others are kept."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing, write_text
from taiyaku.storage.fingerprint import digests, is_intact
from taiyaku.storage.manifest import MANIFEST, find_manifest, manifest_text
from taiyaku.storage.permissions import open_like_folder

_LEDGER = ".taiyaku-files.json"


@dataclass
class OwnedFolder:
    """A folder whose files are ours if its manifest lists them, or if they match its ledger.

    Attributes:
        what: If the whole folder is something that we make, such as "a model", it must be new,
            empty, or have a manifest of one of the `kinds`.
        recognised: Tells any further files of ours.
        usual_files: Stands in for the list of a manifest that has none, as the first ones had not.
    """

    path: Path
    what: str | None = None
    kinds: Sequence[str] = ()
    recognised: Callable[[Path], bool] = lambda _: False
    usual_files: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._listed = []
        manifest = find_manifest(self.path) if self.kinds else {}
        if manifest.get("kind") in self.kinds:
            self._listed = [MANIFEST, *manifest.get("files", self.usual_files)]
        self._ledger = {}
        with suppress(OSError, ValueError, TypeError):
            self._ledger = dict(json.loads((self.path / _LEDGER).read_bytes()))

    def _is_foreign(self, path: Path) -> bool:
        name = str(path.relative_to(self.path))
        if name in self._listed:
            return False
        if name in self._ledger:
            return path.is_symlink() or not is_intact(self.path, {name: self._ledger[name]})
        return not self.recognised(path)

    def check(self, *names: str | Path) -> None:
        """Refuse the folder, or any of these `names` in it, if it is not ours to replace."""
        is_taken = self.what and not self._listed and any(self._foreign_files())
        if is_taken or (os.path.lexists(self.path) and not self.path.is_dir()):
            raise TaiyakuError(
                f"{self.path} already exists, and is not {self.what or 'a folder'} that Taiyaku "
                "may replace. Name a new or empty folder."
            )
        for path in map(self.path.joinpath, names):
            if os.path.lexists(path) and self._is_foreign(path):
                raise TaiyakuError(
                    f"{path} would be replaced, and is not as Taiyaku wrote it. Move it, or name "
                    "another output."
                )

    def _foreign_files(self) -> Iterator[Path]:
        return filter(self._is_foreign, self.path.glob("*"))

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """A free name for a file that becomes `name`. The ledger will tell if it is edited."""
        self.check(name)
        with replacing(self.path / name) as draft:
            yield draft
        self._ledger |= digests(self.path, [self.path / name])
        write_text(self.path / _LEDGER, json.dumps(self._ledger))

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
            names = sorted(path.name for path in draft.iterdir())
            self.check(*names)
            manifest = manifest_text(kind, settings, **records, files=names)
            (draft / MANIFEST).write_text(manifest, encoding="utf-8")
            for path in self._foreign_files():
                if path.is_dir() and not path.is_symlink():
                    shutil.copytree(path, draft / path.name, symlinks=True)
                else:
                    shutil.copy2(path, draft, follow_symlinks=False)
