"""A build's tasks and SQL on one machine, with threads and DuckDB."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Result, part_name, part_paths
from taiyaku.progress import progress
from taiyaku.storage.atomic import remove
from taiyaku.workers import ordered_map

# The rest of --memory is for Python, the word lists and the batches on their way to and from
# DuckDB.
_DATABASE_SHARE = 0.6


def _register(database: duckdb.DuckDBPyConnection, name: str, folder: Path) -> None:
    files = list(map(str, part_paths(folder)))
    if re.search(r"[*?\[]", str(folder)):
        # DuckDB takes such a path for a pattern, in which it cannot escape a backslash. Arrow reads
        # it as it is.
        import pyarrow.dataset

        database.register(name, pyarrow.dataset.dataset(files))
    else:
        database.read_parquet(files, hive_partitioning=False).create_view(name)


@dataclass(frozen=True)
class DuckDBEngine:
    """DuckDB keeps within `memory` bytes, and spills into the folder `spill`."""

    spill: Path
    memory: int
    threads: int

    @property
    def _workers(self) -> int:
        """Each process has its word lists, and each DuckDB thread memory that cannot spill."""
        return max(1, min(self.threads, self.memory // 500_000_000))

    def map(
        self, description: str, task: Callable[[int], Result], count: int, in_python: bool = False
    ) -> list[Result]:
        with ThreadPoolExecutor(self.threads) as pool:
            run = partial(ordered_map, workers=self._workers) if in_python else pool.map
            with closing(run(task, range(count))) as results:  # type: ignore[type-var]
                return list(progress(description, "parts", results, count))

    @contextmanager
    def database(self) -> Iterator[duckdb.DuckDBPyConnection]:
        settings: dict = {
            "memory_limit": f"{int(self.memory * _DATABASE_SHARE) // 1000}KB",
            "threads": self._workers,
            "temp_directory": str(self.spill),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except duckdb.OutOfMemoryException:
            raise TaiyakuError(
                "--memory is too small for this stage. Raise it; finished stages are kept."
            ) from None
        except duckdb.IOException as error:
            raise TaiyakuError(f"{str(error).splitlines()[0]}. Finished stages are kept.") from None
        finally:
            remove(self.spill)

    def query(self, sql: str, tables: Mapping[str, Path], output: Path) -> None:
        output.mkdir()
        target = str(output / part_name(0)).replace("'", "''")
        with self.database() as database:
            for name, folder in tables.items():
                _register(database, name, folder)
            database.execute(f"COPY ({sql}) TO '{target}' (FORMAT parquet, COMPRESSION zstd)")
