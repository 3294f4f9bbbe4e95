"""Where the unfinished work for an output is kept."""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from taiyaku.storage.atomic import claim, is_stream, remove, remove_drafts
from taiyaku.storage.fingerprint import work_key

log = logging.getLogger(__name__)


class WorkFolder:
    """`.NAME.parts` beside the output, held against other runs. A `with` block that succeeds
    finishes it.

    Work for stdout or a pipe is kept only while this process lasts.
    """

    def __init__(self, output: Path | None) -> None:
        self._temporary = None
        if output is None or is_stream(output):
            self._temporary = tempfile.TemporaryDirectory(
                prefix="taiyaku-", ignore_cleanup_errors=True
            )
            self.path = Path(self._temporary.name)
            self._lock = claim(self.path)
        else:
            output = output.resolve()
            self.path = output.with_name(f".{output.name}.parts")
            if output.is_file() and not output.stat().st_mode & 0o004:
                self.path.mkdir(0o700, exist_ok=True)
            self._lock = claim(self.path)
            remove_drafts(output.parent, output.name)

    def folder_for(self, *identity: object) -> Path:
        """The folder for these inputs and settings.

        Those of others stay until some run has finished.
        """
        folder = self.path / work_key(*identity)
        if not folder.is_dir() and any(self.path.glob("[!.]*/*")):
            log.warning(
                "An unfinished run for this output had other settings, inputs or code, so this one starts anew. "
                "That work is kept until this run has finished."
            )
        folder.mkdir(exist_ok=True)
        return folder

    def finish(self) -> None:
        """The lock goes last, since an open file cannot be removed on NFS or Windows."""
        for path in self.path.iterdir():
            if path != Path(self._lock.lock_file):
                remove(path)
        self.leave()
        # Another run may have taken the folder by now.
        with suppress(OSError):
            with FileLock(self._lock.lock_file, blocking=False):
                Path(self._lock.lock_file).unlink()
            self.path.rmdir()

    def leave(self) -> None:
        """Let another run go on with the work."""
        self._lock.release()
        if self._temporary:
            self._temporary.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        (self.leave if error else self.finish)()
