"""Letting a user's colleagues read the weights that we write."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def open_like_folder(files: Iterable[Path]) -> None:
    """Give `files` the permissions that the umask allowed their folder.

    safetensors writes for the owner alone.
    """
    for file in files:
        # Some network disks keep no permissions.
        with suppress(OSError):
            file.chmod(file.parent.stat().st_mode & 0o666)
