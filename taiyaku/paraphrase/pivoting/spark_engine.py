"""A build's tasks and SQL on Spark. Every machine needs Taiyaku, and the dictionary's folder at the same path."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Result

# A slice loads its task's word lists once, so there are few; but enough that a lost one is quickly repeated.
_SLICES_A_CORE = 4
_LEAST_HEAP_MB = 512


@dataclass(frozen=True)
class SparkEngine:
    session: Any

    def map(self, description: str, task: Callable[[int], Result], count: int) -> list[Result]:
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
        raise TaiyakuError("--engine spark needs PySpark. Install it: pip install 'pyspark>=4'") from None
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise TaiyakuError("--engine spark needs Java 17 or later. Install it, and put it on PATH or set JAVA_HOME.")


@contextmanager
def spark_engine(master: str | None, memory: int, threads: int) -> Iterator[SparkEngine]:
    """`memory` is the driver's heap. Executors and all else are as Spark's own configuration says."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    master = master or f"local[{threads}]"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.appName("taiyaku").master(master).config("spark.log.level", "ERROR")
    builder.config("spark.driver.memory", f"{max(memory // 2**20, _LEAST_HEAP_MB)}m")
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning), builder.getOrCreate() as session:
            yield SparkEngine(session)
    except (Py4JError, PySparkException) as error:
        causes = re.findall(r"\w+(?:Error|Exception): .*", str(error)) or str(error).splitlines()[:1]
        raise TaiyakuError(f"Spark failed ({causes[-1]}). Finished stages are kept.") from None
