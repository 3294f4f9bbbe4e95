"""Tables as folders of Parquet parts, and the protocol of what runs tasks and SQL over them."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Protocol, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing

Result = TypeVar("Result")
ROWS = "rows"
"""The folder of Parquet parts in a stage."""
Counts = dict[str, int | str]
"""What a stage reports of its work."""


class Engine(Protocol):
    """Tables are folders of Parquet parts, whose names give their order."""

    def map(
        self, description: str, task: Callable[[int], Result], count: int, in_python: bool = False
    ) -> list[Result]:
        """`task(n)` for each n below `count`. A task can be pickled, and may be run twice.

        One that works `in_python` gains nothing from threads.
        """

    def query(self, sql: str, tables: Mapping[str, Path], output: Path) -> None:
        """Write the result as a new table.

        Sums are of integers, so that every engine finds the same.
        """


class Queries:
    """Queries over the rows of `stages` and one another's results, which are kept in `folder`."""

    def __init__(self, engine: Engine, folder: Path, **stages: Path) -> None:
        self._engine = engine
        self.tables = {name: stage / ROWS for name, stage in stages.items()}
        self.folder = folder
        folder.mkdir(parents=True)

    def table(self, name: str) -> Path:
        """The folder for a new table, which later queries can name."""
        return self.tables.setdefault(name, self.folder / name)

    def run(self, name: str, sql: str) -> Path:
        named = {table: path for table, path in self.tables.items() if table in sql}
        self._engine.query(sql, named, self.table(name))
        return self.table(name)


def parquet_path(name: str | Path) -> Path:
    """An absolute path: Arrow and DuckDB take `a:b` for an address and `~a` for a home folder.

    A leading `~` means the home folder only if nothing of that very name exists.
    """
    path = Path(name if os.path.lexists(name) else os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path raises)
    try:
        str(path.resolve()).encode()
    except UnicodeEncodeError:
        raise TaiyakuError(
            f"The path {str(path)!a} is not UTF-8, which Parquet needs. Use another folder."
        ) from None
    return path


def part_name(number: int) -> str:
    return f"part-{number:07}.parquet"


def write_part(table: pa.Table, folder: Path, number: int) -> None:
    with replacing(folder / part_name(number)) as draft:
        pq.write_table(table, draft, row_group_size=122_880, compression="zstd")


def table_of(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(schema)))


def part_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


def parts(folder: Path) -> Iterator[pq.ParquetFile]:
    return map(pq.ParquetFile, part_paths(folder))


def count_rows(folder: Path) -> int:
    return sum(part.metadata.num_rows for part in parts(folder))


def read_batches(folder: Path) -> Iterator[pa.Table]:
    for part in parts(folder):
        for group in range(part.num_row_groups):
            yield part.read_row_group(group, use_threads=False)
