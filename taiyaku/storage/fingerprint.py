"""Recognising inputs and settings that have not changed."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from pathlib import Path

from taiyaku.storage.revision import class_revision, our_revision


def fingerprint(*settings: object, files: Iterable[Path] = ()) -> str:
    """A short digest of `settings` and of the contents, not the names or dates, of `files`."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=repr).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]


def work_key(*identity: object) -> str:
    """The key of any work that is kept for later. It covers our code and the small scorers too."""
    return fingerprint(our_revision(), identity)


def digests(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    return {str(path.relative_to(folder)): fingerprint(files=[path]) for path in files}


def is_intact(folder: Path, recorded: dict[str, str]) -> bool:
    """The one check of stored work: whether each file still has its `recorded` digest."""
    return recorded == digests(folder, filter(Path.is_file, map(folder.joinpath, recorded)))


def folder_identity(folder: Path) -> object:
    """The names, sizes and times of a folder's files, for models too large to read through."""
    return tuple(
        (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        for file in sorted(folder.iterdir())
    )


def _state(value: object) -> object:
    """JSON that is the same in every process, as a default `repr` or a set's order would not be."""
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__qualname__
    if type(value).__repr__ is object.__repr__:
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return [type(value).__qualname__, getattr(value, "__dict__", slots)]
    return repr(value)


def object_identity(strategy: object) -> str:
    """A digest of a user's reader, masking rule or link method: its class, attributes and code."""
    state = json.dumps(getattr(strategy, "__dict__", strategy), default=_state, skipkeys=True)
    return fingerprint(type(strategy).__qualname__, state, class_revision(type(strategy)))
