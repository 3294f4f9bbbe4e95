"""The stages of a build: folders of Parquet that are made once."""

import json
import logging
import re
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
_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12, "MI": 2**20, "GI": 2**30, "TI": 2**40}


def parse_memory(text: str) -> int:
    """Bytes, from a size such as `4GB` or `512MiB`."""
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([MGT]I?)B?", text.strip().upper())
    if not match:
        raise TaiyakuError(f"--memory {text} is not a size. Write it like 4GB or 500MB.")
    return int(float(match[1]) * _UNITS[match[2]])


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

    @staticmethod
    def _finished(folder: Path, key: str) -> dict | None:
        """The stage's record, unless its inputs have changed or one of its files is lost or cut short."""
        try:
            record = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):
            return None
        return record if record["key"] == key and record["files"] == _sizes(folder) else None


def _sizes(folder: Path) -> dict[str, int]:
    return {str(path.relative_to(folder)): path.stat().st_size for path in folder.rglob("*.parquet")}
