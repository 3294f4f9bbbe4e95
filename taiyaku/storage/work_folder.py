"""Where the unfinished work for an output is kept."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock

from taiyaku.storage.atomic import LOCK, holding, is_stream, remove, remove_drafts
from taiyaku.storage.fingerprint import work_key

log = logging.getLogger(__name__)


class WorkFolder:
    """`.NAME.parts` beside the output, held against other runs.

    It is removed after a `with` block that succeeds, and else left for another run to go on with.
    Work for stdout or a pipe is never kept.
    """

    def __init__(self, output: Path | None) -> None:
        self._held = ExitStack()
        if output is None or is_stream(output):
            temporary = TemporaryDirectory(prefix="taiyaku-", ignore_cleanup_errors=True)
            self.path = Path(self._held.enter_context(temporary))
            return
        output = output.resolve()
        self.path = output.with_name(f".{output.name}.parts")
        is_private = output.is_file() and not output.stat().st_mode & 0o004
        if is_private:
            self.path.mkdir(0o700, exist_ok=True)
        self._held.enter_context(holding(self.path))
        remove_drafts(output.parent, output.name)

    def folder_for(self, *identity: object) -> Path:
        """The folder for these inputs and settings. Those of others stay until a run finishes."""
        folder = self.path / work_key(*identity)
        if not folder.is_dir() and any(self.path.glob("[!.]*/*")):
            log.warning(
                "An unfinished run for this output had other settings, inputs or code, so this one "
                "starts anew. That work is kept until this run has finished."
            )
        folder.mkdir(exist_ok=True)
        return folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        lock = self.path / LOCK
        with self._held:
            if error:
                return
            for path in set(self.path.iterdir()) - {lock}:
                remove(path)
        # The lock goes last, since an open file cannot be removed on NFS or Windows. Another run
        # may have taken the folder by now.
        with suppress(OSError):
            with FileLock(lock, blocking=False):
                lock.unlink()
            self.path.rmdir()
