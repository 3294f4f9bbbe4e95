"""Prepared corpora, built once and then found again by their fingerprint."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from taiyaku.storage.atomic import remove_drafts, replacing


def cached_folder(root: str | None, name: str, build: Callable[[Path], None]) -> Path:
    """`root/name`, which `build` fills if it is not there. Other processes wait for the one that builds.

    Without a `root` it is `$TAIYAKU_CACHE`, or else `~/.cache/taiyaku`.
    """
    folder = Path(root or os.environ.get("TAIYAKU_CACHE") or "~/.cache/taiyaku").expanduser() / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                remove_drafts(folder.parent, name)
                with replacing(folder) as draft:
                    draft.mkdir()
                    build(draft)
    return folder
