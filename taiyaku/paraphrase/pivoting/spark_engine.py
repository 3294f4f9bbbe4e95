"""A build's tasks and SQL on Spark.

Every machine needs Taiyaku, and the dictionary's folder at the same path.
"""

import os
import pickle
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Result
from taiyaku.storage.atomic import remove, replacing
from taiyaku.workers import Item

# A slice loads its task's word lists once, so there are few; but a lost one is quickly repeated.
_SLICES_A_CORE = 4
_LEAST_HEAP_MB = 512


def _store(value: object, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _stored(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _work_on(folder: Path, number: int) -> None:
    work = _stored(folder / "work")
    _store(work(_stored(folder / f"item-{number}")), folder / f"result-{number}")


@dataclass(frozen=True)
class SparkEngine:
    """It is also a `Cluster`. That work goes through files, so the driver holds one at a time."""

    session: Any
    scratch: Path
    threads = 1

    @property
    def size(self) -> int:
        return self.session.sparkContext.defaultParallelism

    def stream(
        self, work: Callable[[Item], Result], items: Iterable[Item], in_python: bool = False
    ) -> Iterator[Result]:
        remove(self.scratch)
        _store(work, self.scratch / "work")
        count = 0
        for item in items:
            _store(item, self.scratch / f"item-{count}")
            count += 1
        self.map("Tokenising" if in_python else "Aligning", partial(_work_on, self.scratch), count)
        yield from (_stored(self.scratch / f"result-{number}") for number in range(count))

    def map(
        self, description: str, task: Callable[[int], Result], count: int, in_python: bool = False
    ) -> list[Result]:
        context = self.session.sparkContext
        context.setJobDescription(description)
        slices = max(1, min(count, _SLICES_A_CORE * context.defaultParallelism))
        return context.parallelize(range(count), slices).map(task).collect()

    def query(self, sql: str, tables: Mapping[str, Path], output: Path) -> None:
        self.session.sparkContext.setJobDescription(output.name)
        for name, folder in tables.items():
            # Otherwise Spark takes the path for a pattern, in which it cannot have a colon.
            reader = self.session.read.option("__globPaths__", "false")
            reader.parquet(f"file://{folder.resolve()}").createOrReplaceTempView(name)
        self.session.sql(sql).write.parquet(f"file://{output.resolve()}", compression="zstd")


def check_spark() -> None:
    try:
        import pyspark  # noqa: F401
    except ImportError:
        raise TaiyakuError(
            "--engine spark needs PySpark. Install it: pip install 'pyspark>=4'"
        ) from None
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise TaiyakuError(
            "--engine spark needs Java 17 or later. "
            "Install it, and put it on PATH or set JAVA_HOME."
        )


@contextmanager
def _session(master: str | None, memory: int, threads: int) -> Iterator[Any]:
    """A process has one Spark context.

    If that is the caller's, it is borrowed, with its tables and settings apart.
    """
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    if context := SparkContext._active_spark_context:
        if master not in (None, context.master):
            raise TaiyakuError(
                f"Spark already runs on {context.master} here. Stop it, or leave spark_master out."
            )
        description = context.getLocalProperty("spark.job.description")
        try:
            yield SparkSession.builder.getOrCreate().newSession()
        finally:
            context.setJobDescription(description)  # type: ignore[arg-type]
        return
    master = master or f"local[{threads}]"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.appName("taiyaku").master(master)
    builder.config("spark.log.level", "ERROR")
    builder.config("spark.driver.memory", f"{max(memory // 2**20, _LEAST_HEAP_MB)}m")
    with builder.getOrCreate() as session:
        yield session


@contextmanager
def spark_engine(
    master: str | None, scratch: Path, memory: int, threads: int
) -> Iterator[SparkEngine]:
    """`memory` is the driver's heap. Executors and all else are as Spark's configuration says."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        with (
            warnings.catch_warnings(action="ignore", category=FutureWarning),
            _session(master, memory, threads) as session,
        ):
            yield SparkEngine(session, scratch)
    except (Py4JError, PySparkException) as error:
        message = str(error)
        causes = re.findall(r"\w+(?:Error|Exception): .*", message) or message.splitlines()[:1]
        raise TaiyakuError(f"Spark failed ({causes[-1]}). Finished stages are kept.") from None
    finally:
        remove(scratch)
