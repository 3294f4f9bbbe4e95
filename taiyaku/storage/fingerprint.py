"""Recognising inputs and settings that have not changed."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def fingerprint(*settings: object, files: Iterable[Path] = ()) -> str:
    """A short digest of `settings` and of the contents, not the names or dates, of `files`."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=repr).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]
