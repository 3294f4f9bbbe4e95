"""The stages of a build: folders of files that are made once."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Counts
from taiyaku.storage.atomic import replacing
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

_RECORD = "stage.json"
# Raise this when the same inputs and settings would give a stage other contents.
_REVISION = 1


@dataclass(frozen=True)
class Stage:
    """A finished stage. `key` changes with its settings and with everything that it was made from."""

    folder: Path
    key: str
    counts: Counts


def _identity(item: object) -> object:
    if isinstance(item, list):
        return list(map(_identity, item))
    if isinstance(item, ParallelCorpus):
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

    def stage(self, name: str, write: Callable[..., Counts], *inputs: object, **resources: object) -> Stage:
        """The stage that `write(folder, *inputs, **resources)` makes, unless it was already made from these `inputs`.

        An input that is a stage, or a list of stages, is passed as its folder. `resources` must not change the result.
        """
        return self.keyed_stage(name, inputs, lambda folder: write(folder, *map(_argument, inputs), **resources))

    def keyed_stage(self, name: str, inputs: Sequence[object], write: Callable[[Path], Counts]) -> Stage:
        """For a stage that depends on less than all that it reads."""
        key = fingerprint(_REVISION, name, list(map(_identity, inputs)))
        folder = self.folder / name
        record = self._finished(folder, key)
        note = "unchanged"
        if record is None:
            log.info("[%s]", name)
            start = time.monotonic()
            with replacing(folder) as draft:
                draft.mkdir()
                counts = write(draft)
                seconds = round(time.monotonic() - start, 1)
                record = {"key": key, "counts": counts, "seconds": seconds, "files": _sizes(draft)}
                (draft / _RECORD).write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")
            note = f"{seconds} s"
        counts = record["counts"]
        shown = (
            f"{label} {value:,}" if isinstance(value, int) else f"{label} {value}" for label, value in counts.items()
        )
        log.info("[%s] %s (%s)", name, "; ".join(shown), note)
        self.records[name] = {"counts": counts, "seconds": record["seconds"]}
        return Stage(folder, key, counts)

    def check(self, option: str = "--output") -> None:
        """Refuse a workspace that holds anything which no stage wrote, since a stage replaces its whole folder."""
        for folder in sorted(self.folder.glob("[!.]*")):
            if foreign := _foreign_file(folder):
                raise TaiyakuError(
                    f"{foreign} is not part of a stage that Taiyaku wrote, and could be lost. "
                    f"Move it, or name another {option}."
                )

    @staticmethod
    def _finished(folder: Path, key: str) -> dict | None:
        """The stage's record, unless its inputs have changed or one of its files is lost or cut short."""
        try:
            record = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            return None
        return record if record["key"] == key and record["files"] == _sizes(folder) else None


def _files(folder: Path) -> list[Path]:
    """Spark adds checksums and a mark to each table, and file managers add hidden files."""
    return [path for path in folder.rglob("[!.]*") if not path.is_dir() and path.name not in (_RECORD, "_SUCCESS")]


def _sizes(folder: Path) -> dict[str, int]:
    return {str(path.relative_to(folder)): path.stat().st_size for path in _files(folder)}


def _foreign_file(folder: Path) -> Path | None:
    try:
        record = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
        own = {folder / name for name in record["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return folder
    return min(set(_files(folder)) - own, default=None)
