"""The stages of a build: folders of files that are made once."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.glosses import WordList
from taiyaku.storage.atomic import replacing
from taiyaku.storage.fingerprint import digests, is_intact, work_key
from taiyaku.storage.owned import OwnedFolder

log = logging.getLogger(__name__)

_RECORD = "stage.json"


@dataclass(frozen=True)
class Stage:
    """A finished stage. `key` changes with its settings and with all that it was made from."""

    folder: Path
    key: str
    counts: Counts


def _identity(item: object) -> object:
    if isinstance(item, list):
        return list(map(_identity, item))
    if isinstance(item, ParallelCorpus | WordList):
        return item.fingerprint
    return item.key if isinstance(item, Stage) else item


def _argument(item: object) -> object:
    if isinstance(item, list):
        return list(map(_argument, item))
    return item.folder if isinstance(item, Stage) else item


@dataclass
class Workspace:
    folder: Path
    records: dict[str, dict[str, object]] = field(default_factory=dict)

    def stage(
        self, name: str, write: Callable[..., Counts], *inputs: object, **resources: object
    ) -> Stage:
        """The stage that `write(folder, *inputs, **resources)` makes, unless it is already made.

        An input that is a stage, or a list of stages, is passed as its folder. `resources` must not
        change the result.
        """
        arguments = list(map(_argument, inputs))
        return self.keyed_stage(name, inputs, lambda folder: write(folder, *arguments, **resources))

    def keyed_stage(
        self, name: str, inputs: Sequence[object], write: Callable[[Path], Counts]
    ) -> Stage:
        """For a stage that depends on less than all that it reads."""
        key = work_key(name, list(map(_identity, inputs)))
        folder = self.folder / name
        record = _read_record(folder)
        note = "unchanged"
        if record.get("key") != key or not is_intact(folder, record["files"]):
            log.info("[%s]", name)
            record = _make(folder, key, write)
            note = f"{record['seconds']} s"
        counts = record["counts"]
        shown = (
            f"{label} {value:,}" if isinstance(value, int) else f"{label} {value}"
            for label, value in counts.items()
        )
        log.info("[%s] %s (%s)", name, "; ".join(shown), note)
        self.records[name] = {"counts": counts, "seconds": record["seconds"]}
        return Stage(folder, key, counts)

    def check(self) -> None:
        """Refuse anything here that no stage wrote, since a stage replaces its whole folder."""
        for folder in sorted(self.folder.glob("[!.]*")):
            record = _read_record(folder)
            written = {folder, *map(folder.joinpath, record["files"])} if record else set()
            names = (path.relative_to(self.folder) for path in (folder, *_files(folder)))
            OwnedFolder(self.folder, recognised=written.__contains__).check(*names)


def _make(folder: Path, key: str, write: Callable[[Path], Counts]) -> dict:
    start = time.monotonic()
    with replacing(folder) as draft:
        draft.mkdir()
        counts = write(draft)
        seconds = round(time.monotonic() - start, 1)
        files = digests(draft, _files(draft))
        record = {"key": key, "counts": counts, "seconds": seconds, "files": files}
        (draft / _RECORD).write_text(json.dumps(record))
    return record


def _read_record(folder: Path) -> dict:
    """It is empty unless a stage wrote it."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        return record if isinstance(record["files"], dict) else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _files(folder: Path) -> list[Path]:
    """Spark adds checksums and a mark to each table, and file managers add hidden files."""
    paths = folder.rglob("[!.]*")
    return [path for path in paths if not path.is_dir() and path.name not in (_RECORD, "_SUCCESS")]
