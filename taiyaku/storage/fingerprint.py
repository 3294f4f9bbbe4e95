"""Recognising inputs and settings that have not changed."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def _described(value: object) -> object:
    """An object without a `repr` of its own, such as a user's link method, is its class and its attributes."""
    kind = type(value)
    if kind.__repr__ is object.__repr__:
        return f"{kind.__module__}.{kind.__qualname__}", getattr(value, "__dict__", {})
    return repr(value)


def fingerprint(*settings: object, files: Iterable[Path] = ()) -> str:
    """A short digest of `settings` and of the contents, not the names or dates, of `files`."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=_described).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]


def folder_identity(folder: Path) -> object:
    """The names, sizes and times of a folder's files, for models that are too large to read through."""
    return tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.iterdir()))
