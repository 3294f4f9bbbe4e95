"""A build's tasks and SQL on one machine, with threads and DuckDB."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Result, part_name, part_paths
from taiyaku.progress import progress
from taiyaku.storage.atomic import remove
from taiyaku.workers import blocks_of, ordered_map

# The rest of --memory is for Python, the word lists and the batches on their way to and from
# DuckDB.
_DATABASE_SHARE = 0.6


def _literal(path: object) -> str:
    return "'" + str(path).replace("'", "''") + "'"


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
        """A process has its own word lists, and a thread of DuckDB has working memory that cannot
        be spilled.
        """
        return max(1, min(self.threads, self.memory // 500_000_000))

    def map(
        self, description: str, task: Callable[[int], Result], count: int, in_python: bool = False
    ) -> list[Result]:
        if in_python:
            return list(
                progress(
                    description, "parts", ordered_map(task, range(count), self._workers), count
                )
            )
        with ThreadPoolExecutor(self.threads) as pool:
            # A few at a time, so that an interrupt does not wait for all the rest.
            results = (
                result
                for block in blocks_of(range(count), 4 * self.threads)
                for result in pool.map(task, block)
            )
            return list(progress(description, "parts", results, count))

    @contextmanager
    def database(self) -> Iterator[duckdb.DuckDBPyConnection]:
        settings = {
            "memory_limit": f"{int(self.memory * _DATABASE_SHARE) // 1000}KB",
            "threads": str(self._workers),
            "temp_directory": str(self.spill),
            "preserve_insertion_order": "false",
            "autoinstall_known_extensions": "false",
        }
        try:
            with duckdb.connect(config=dict(settings)) as connection:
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
        with self.database() as database:
            for name, folder in tables.items():
                _register(database, name, folder)
            database.execute(
                f"COPY ({sql}) TO {_literal(output / part_name(0))} (FORMAT parquet, COMPRESSION zstd)"
            )
