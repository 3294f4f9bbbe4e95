"""Outputs whose name never holds a partial result."""

import filecmp
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from taiyaku.errors import TaiyakuError

PIPE_COPY = "taiyaku-pipe-"
"""How the name of a pipe's temporary copy begins."""


def _unless_held_open(function: object, name: str, details: Any) -> None:
    """NFS keeps a deleted file as `.nfsXXXX` for as long as it is open, and with it the folders
    above.
    """
    path = Path(name)
    left = [file for file in (path, *path.rglob("*")) if file.is_file()]
    if not left or not all(file.name.startswith(".nfs") for file in left):
        raise details[1]


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, onerror=_unless_held_open)
    else:
        path.unlink(missing_ok=True)


def _flush_to_disk(draft: Path) -> None:
    """A machine that loses power can otherwise keep a file's new name without its contents."""
    for path in filter(Path.is_file, draft.rglob("*") if draft.is_dir() else [draft]):
        with path.open("r+b" if os.name == "nt" else "rb") as file:
            os.fsync(file.fileno())


def _keep_permissions(earlier: Path, draft: Path) -> None:
    """What was private stays private.

    Some network disks keep no permissions, and a user may not be in every group.
    """
    for new in (*draft.glob("*"), draft):
        old = earlier / new.relative_to(draft)
        if old.exists() and old.is_dir() == new.is_dir() and not new.is_symlink():
            with suppress(OSError):
                shutil.copymode(old, new)
                if hasattr(os, "chown"):
                    os.chown(new, -1, old.stat().st_gid)


def _refuse_dangling(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise TaiyakuError(
            f"{path} is a link to {path.readlink()}, which is not there. Remove the link."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A free name beside `path`, for a file or folder that takes its place if the block succeeds."""
    _refuse_dangling(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, earlier = (
        path.with_name(f".draft-{os.getpid()}{mark}-{path.name}") for mark in ("", "old")
    )
    remove(draft)
    try:
        if path.is_file():
            draft.touch(0o600)
        yield draft
        _flush_to_disk(draft)
        _keep_permissions(path, draft)
        if draft.is_dir() and path.exists():
            path.replace(earlier)
        draft.replace(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.replace(path)
        remove(draft)
        remove(earlier)


@contextmanager
def scratch_folder(parent: Path, name: str = "scratch") -> Iterator[Path]:
    """A private folder that is deleted after the block, or by `remove_drafts` after a kill."""
    folder = parent / f".draft-{os.getpid()}-{name}"
    remove(folder)
    folder.mkdir(0o700, parents=True)
    try:
        yield folder
    finally:
        remove(folder)


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """Delete what killed runs left of `name`, or of anything.

    Only the holder of a lock may do this.
    """
    for draft in folder.glob(".draft-*"):
        _, process, target = draft.name.split("-", 2) if draft.name.count("-") > 1 else ("", "", "")
        if name in (None, target) and process.removesuffix("old").isdecimal():
            if process.endswith("old") and not (folder / target).exists():
                # The run was killed between moving a folder aside and putting the new one in its
                # place.
                draft.replace(folder / target)
            remove(draft)


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which is written in place and has no folder to work in."""
    return path.is_fifo() or path.is_char_device() or path == Path("/dev/stdout")


@contextmanager
def text_output(path: Path | None, stdout: IO[str] | None = None) -> Iterator[IO[str]]:
    """UTF-8 text to `path`, compressed as its suffix says, or to stdout."""
    if path is None:
        yield stdout or sys.stdout
    elif is_stream(path):
        with path.open("a", encoding="utf-8") as stream:
            yield stream
    else:
        from xopen import xopen

        with (
            replacing(path) as draft,
            xopen(draft, "wt", encoding="utf-8", newline="\n", threads=0) as file,
        ):
            yield file


def check_output(path: Path | None, inputs: Collection[Path]) -> None:
    """Refuse, before any work, an output file that is a folder or one of the inputs, also by way of
    a pipe.
    """
    if path is None:
        return
    _refuse_dangling(path)
    if not path.exists():
        return
    if path.is_dir():
        raise TaiyakuError(f"{path} is a folder. Give --output the name of a file.")
    piped = (source for source in inputs if source.name.startswith(PIPE_COPY))
    if any(map(path.samefile, inputs)) or any(
        filecmp.cmp(path, source, shallow=False) for source in piped
    ):
        raise TaiyakuError(
            f"{path} is also an input, and would be lost. Give --output another name."
        )


def claim(folder: Path) -> FileLock:
    """Hold `folder` against other runs until the lock is released or this process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    # A killed run's workers share its lock, and take a moment to follow it.
    lock = FileLock(folder / ".lock", timeout=1)
    try:
        lock.acquire()
    except Timeout:
        raise TaiyakuError(
            f"Another run is writing {folder}. Wait for it, or name another output."
        ) from None
    remove_drafts(folder)
    return lock


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """`claim` for the length of a block."""
    lock = claim(folder)
    try:
        yield
    finally:
        lock.release()
