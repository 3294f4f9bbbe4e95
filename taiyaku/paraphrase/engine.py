"""What runs a build's tasks and SQL: here threads and DuckDB, and in spark.py a cluster."""

import glob
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.atomic import remove, replacing
from taiyaku.workers import blocks_of

Result = TypeVar("Result")
ROWS = "rows"
"""The folder of Parquet parts in a stage."""
# The rest of --memory is for Python, the word lists and the batches on their way to and from DuckDB.
_DATABASE_SHARE = 0.6


class Engine(Protocol):
    """Tables are folders of Parquet parts, whose names give their order."""

    def map(self, description: str, task: Callable[[int], Result], count: int) -> list[Result]:
        """`task(n)` for each n below `count`. A task can be pickled, and may be run twice."""

    def query(self, sql: str, tables: Mapping[str, Path], output: Path) -> None:
        """Write the result as a new table. Sums are of integers, so that every engine finds the same."""


def part_name(number: int) -> str:
    return f"part-{number:07}.parquet"


def write_part(table: pa.Table, folder: Path, number: int) -> None:
    with replacing(folder / part_name(number)) as draft:
        pq.write_table(table, draft, row_group_size=122_880, compression="zstd")


def parts(folder: Path) -> Iterator[pq.ParquetFile]:
    return map(pq.ParquetFile, sorted(folder.glob("part-*.parquet")))


def count_rows(folder: Path) -> int:
    return sum(part.metadata.num_rows for part in parts(folder))


def read_batches(folder: Path) -> Iterator[pa.Table]:
    for part in parts(folder):
        for group in range(part.num_row_groups):
            yield part.read_row_group(group, use_threads=False)


def _literal(path: object) -> str:
    return "'" + str(path).replace("'", "''") + "'"


@dataclass(frozen=True)
class LocalEngine:
    """DuckDB keeps within `memory` bytes, and spills into the folder `spill`."""

    spill: Path
    memory: int
    threads: int

    def map(self, description: str, task: Callable[[int], Result], count: int) -> list[Result]:
        with ThreadPoolExecutor(self.threads) as pool:
            # A few at a time, so that an interrupt does not wait for all the rest.
            results = (
                result for block in blocks_of(range(count), 4 * self.threads) for result in pool.map(task, block)
            )
            return list(progress(description, "parts", results, count))

    @contextmanager
    def database(self) -> Iterator[duckdb.DuckDBPyConnection]:
        settings = {
            "memory_limit": f"{int(self.memory * _DATABASE_SHARE) // 1000}KB",
            # Each thread needs working memory that cannot be spilled.
            "threads": str(max(1, min(self.threads, self.memory // 500_000_000))),
            "temp_directory": str(self.spill),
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
            raise TaiyakuError(f"{str(error).splitlines()[0]}. Finished stages are kept.") from None
        finally:
            remove(self.spill)

    def query(self, sql: str, tables: Mapping[str, Path], output: Path) -> None:
        output.mkdir()
        with self.database() as database:
            for name, folder in tables.items():
                # DuckDB would take `[`, `*` and `?` in the folder's name for a pattern.
                files = _literal(f"{glob.escape(str(folder))}/part-*.parquet")
                database.execute(f"CREATE VIEW {name} AS FROM read_parquet({files}, hive_partitioning = false)")
            database.execute(f"COPY ({sql}) TO {_literal(output / part_name(0))} (FORMAT parquet, COMPRESSION zstd)")
