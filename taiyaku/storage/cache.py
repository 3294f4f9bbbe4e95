"""Prepared data, built once and then found again by what it was made from."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from taiyaku.storage.atomic import files_at, remove_drafts, replacing
from taiyaku.storage.fingerprint import digests, is_intact, work_key

log = logging.getLogger(__name__)

_CONTENTS = ".contents.json"
_RECORDS = "records.jsonl"


def entry_path(root: str | None, kind: str, identity: object) -> Path:
    """Without a `root` it is in `$TAIYAKU_CACHE`, or else in `~/.cache/taiyaku`."""
    cache = Path(root or os.environ.get("TAIYAKU_CACHE") or "~/.cache/taiyaku").expanduser()
    return cache / f"{kind}-{work_key(identity)}"


def _is_whole(folder: Path) -> bool:
    try:
        return is_intact(folder, json.loads((folder / _CONTENTS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def cached_folder(folder: Path, build: Callable[[Path], None]) -> Path:
    """An `entry_path`, which `build` fills unless it is there and undamaged.

    Other processes wait for the builder.
    """
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if _is_whole(folder):
            return folder
        if folder.exists():
            log.warning("%s is damaged, and is made again.", folder)
        remove_drafts(folder.parent, folder.name)
        with replacing(folder) as draft:
            draft.mkdir()
            build(draft)
            contents = json.dumps(digests(draft, files_at(draft)))
            (draft / _CONTENTS).write_text(contents, encoding="utf-8")
    return folder


def cached_records(folder: Path, make: Callable[[], Iterable[Any]]) -> Iterator[Any]:
    """A `cached_folder` of plain values, which are stored as JSON."""

    def build(draft: Path) -> None:
        with (draft / _RECORDS).open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in make())

    with (cached_folder(folder, build) / _RECORDS).open(encoding="utf-8") as file:
        yield from map(json.loads, file)
