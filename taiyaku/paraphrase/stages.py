"""The stages of a build: folders of Parquet that are made once, and the database that makes them."""

import glob
import json
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import remove, replacing
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

Counts = dict[str, int | str]
_RECORD = "stage.json"
# Raise this when the same inputs and settings would give a stage other contents.
_REVISION = 1
# The rest of --memory is for Python, the word lists and the batches on their way to and from DuckDB.
_DATABASE_SHARE = 0.6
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


@dataclass
class Workspace:
    folder: Path
    memory: int
    threads: int
    records: dict[str, dict[str, object]] = field(default_factory=dict)

    def stage(self, name: str, inputs: list[object], build: Callable[[Path], Counts]) -> Stage:
        """The stage `name`, which `build` makes unless it was already made from these `inputs`."""
        key = fingerprint(_REVISION, name, [item.key if isinstance(item, Stage) else item for item in inputs])
        folder = self.folder / name
        record = self._finished(folder, key)
        note = "unchanged"
        if record is None:
            log.info("[%s]", name)
            start = time.monotonic()
            with replacing(folder) as draft:
                draft.mkdir()
                counts = build(draft)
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

    @contextmanager
    def database(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """DuckDB within the memory limit, spilling beside the stages."""
        spill = self.folder / ".spill"
        settings = {
            "memory_limit": f"{int(self.memory * _DATABASE_SHARE) // 1000}KB",
            # Each thread needs working memory that cannot be spilled.
            "threads": str(max(1, min(self.threads, self.memory // 500_000_000))),
            "temp_directory": str(spill),
            "preserve_insertion_order": "false",
            "autoinstall_known_extensions": "false",
        }
        try:
            with duckdb.connect(config=dict(settings)) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except duckdb.OutOfMemoryException:
            raise TaiyakuError("--memory is too small for this stage. Raise it; finished stages are kept.") from None
        except duckdb.IOException as error:
            raise TaiyakuError(f"{error}. Finished stages are kept.") from None
        finally:
            remove(spill)


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.glob("*.parquet")}


def literal(path: Path) -> str:
    """`path` as an SQL string."""
    return "'" + str(path).replace("'", "''") + "'"


def scan(path: Path) -> str:
    """SQL that reads one Parquet file. DuckDB would take `[`, `*` and `?` in its path for a pattern."""
    return f"read_parquet({literal(Path(glob.escape(str(path))))}, hive_partitioning = false)"
