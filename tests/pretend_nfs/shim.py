"""`os.unlink` and `os.rmdir` by NFS's rule for deleting files.

NFS cannot delete a file that the same machine has open. It renames the file to `.nfs…` until the
file is closed, so the folder around it cannot be removed. This shim knows only the open files of
its own process.
"""

import contextlib
import os
from pathlib import Path

_unlink = os.unlink
_rmdir = os.rmdir


def _whole(path: str | os.PathLike[str], dir_fd: int | None) -> Path:
    return Path(
        Path(f"/proc/self/fd/{dir_fd}").readlink() if dir_fd is not None else "", path
    ).absolute()


def _is_open(path: Path) -> bool:
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if os.path.samestat(link.stat(), path.lstat()):
                return True
    return False


def unlink(path: str | os.PathLike[str], *, dir_fd: int | None = None) -> None:
    whole = _whole(path, dir_fd)
    if _is_open(whole):
        whole.rename(whole.with_name(f".nfs{whole.stat().st_ino:016x}"))
    else:
        _unlink(whole)


def rmdir(path: str | os.PathLike[str], *, dir_fd: int | None = None) -> None:
    whole = _whole(path, dir_fd)
    for kept in whole.glob(".nfs*"):
        if not _is_open(kept):
            _unlink(kept)
    _rmdir(whole)
