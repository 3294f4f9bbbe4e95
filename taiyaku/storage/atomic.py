"""Outputs whose name never holds a partial result."""

import filecmp
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import AcquireReturnProxy, FileLock, Timeout

from taiyaku.errors import TaiyakuError

PIPE_COPY = "taiyaku-pipe-"
"""How the name of a pipe's temporary copy begins."""
LOCK = ".lock"
_DRAFT = re.compile(r"\.draft-[0-9]+(old)?-(.*)")


def files_at(path: Path) -> list[Path]:
    """The file itself, or every file below a folder."""
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _unless_held_open(function: object, name: str, details: Any) -> None:
    """NFS keeps a deleted file that is still open as `.nfsXXXX`, and with it the folders above."""
    if {file.name[:4] for file in files_at(Path(name))} != {".nfs"}:
        raise details[1]


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, onerror=_unless_held_open)
    else:
        path.unlink(missing_ok=True)


def _flush_to_disk(draft: Path) -> None:
    """A machine that loses power can otherwise keep a file's new name without its contents."""
    for path in files_at(draft):
        with path.open("r+b" if os.name == "nt" else "rb") as file:
            os.fsync(file)


def _keep_permissions(earlier: Path, draft: Path) -> None:
    """What was private stays private."""
    for new in (*draft.glob("*"), draft):
        old = earlier / new.relative_to(draft)
        if old.is_dir() == new.is_dir() and not new.is_symlink():
            # The file may be new, some network disks keep no permissions, and a user may not be in
            # the group.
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
def _draft(folder: Path, name: str) -> Iterator[Path]:
    """A free name. What it holds is deleted after the block, or by `remove_drafts` after a kill."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".draft-{os.getpid()}-{name}"
    remove(draft)
    try:
        yield draft
    finally:
        remove(draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A free name for a file or folder, which takes the place of `path` if the block succeeds."""
    _refuse_dangling(path)
    path = path.resolve()
    aside = path.with_name(f".draft-{os.getpid()}old-{path.name}")
    with _draft(path.parent, path.name) as draft:
        if path.is_file():
            draft.touch(0o600)
        yield draft
        _flush_to_disk(draft)
        _keep_permissions(path, draft)
        try:
            if draft.is_dir() and path.exists():
                path.replace(aside)
            draft.replace(path)
        finally:
            _put_back_or_remove(aside, path)


def _put_back_or_remove(aside: Path, path: Path) -> None:
    """A folder that was moved `aside` comes back if nothing has taken its place."""
    if aside.exists() and not path.exists():
        aside.replace(path)
    remove(aside)


@contextmanager
def scratch_folder(parent: Path, name: str = "scratch") -> Iterator[Path]:
    """A private folder that is deleted after the block, or by `remove_drafts` after a kill."""
    with _draft(parent, name) as folder:
        folder.mkdir(0o700)
        yield folder


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """Delete what killed runs left of `name`, or of anything. Only a lock's holder may do this."""
    for draft in folder.glob(".draft-*"):
        match = _DRAFT.fullmatch(draft.name)
        if match and name in (None, match[2]):
            was_moved_aside, target = match.groups()
            if was_moved_aside:
                _put_back_or_remove(draft, folder / target)
            remove(draft)


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which is written in place and has no folder."""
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


def write_text(path: Path | None, text: str) -> None:
    """A `text_output` that is written at once."""
    with text_output(path) as file:
        file.write(text)


def check_output(path: Path | None, inputs: Collection[Path]) -> None:
    """Refuse, before any work, an output that is a folder or an input, also by way of a pipe."""
    if path is None or not os.path.lexists(path):
        return
    _refuse_dangling(path)
    if path.is_dir():
        raise TaiyakuError(f"{path} is a folder. Give --output the name of a file.")
    for source in inputs:
        is_piped = source.name.startswith(PIPE_COPY)
        if path.samefile(source) or (is_piped and filecmp.cmp(path, source, shallow=False)):
            raise TaiyakuError(
                f"{path} is also an input, and would be lost. Give --output another name."
            )


def check_apart(output: Path | None, other: Path | None, option: str) -> None:
    """Refuse an `other` output, named by this `option`, that would replace the first."""
    if output and other and output.resolve() == other.resolve():
        raise TaiyakuError(f"--output and {option} name the same file. Give each its own.")


def holding(folder: Path) -> AcquireReturnProxy:
    """Take `folder` from other runs, until the `with` block or this process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # A killed run's workers share its lock, and take a moment to follow it.
        held = FileLock(folder / LOCK).acquire(timeout=1)
    except Timeout:
        raise TaiyakuError(
            f"Another run is writing {folder}. Wait for it, or name another output."
        ) from None
    remove_drafts(folder)
    return held
