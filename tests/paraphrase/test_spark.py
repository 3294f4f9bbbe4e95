import os
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

from tests.processes import descendants, read_until, started

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def inputs_with_links(quiet_cli, kyoto, tmp_path_factory):
    """Enough pairs for two tasks of extraction, with links that are dense and sparse."""
    folder = tmp_path_factory.mktemp("spark")
    (folder / "corpus.tsv").write_text("".join([row for row in kyoto if len(row) < 90][:4200]))
    for name, method in (("dense", "union"), ("sparse", "grow-diag")):
        options = "--symmetrize", method, "--output", folder / name
        quiet_cli("align-statistical", folder / "corpus.tsv", *options)
    return (
        "paraphrase",
        "build",
        folder / "corpus.tsv",
        "--statistical-links",
        folder / "dense",
        "--neural-links",
        folder / "sparse",
    )


@pytest.fixture(autouse=True)
def _small_spark(write, monkeypatch):
    """Every table has three parts, as a large one has many.

    The rest makes a short job start sooner.
    """
    settings = {
        "sql.adaptive.enabled": "false",
        "sql.shuffle.partitions": 3,
        "sql.codegen.wholeStage": "false",
        "ui.enabled": "false",
    }
    text = "".join(f"spark.{name} {value}\n" for name, value in settings.items())
    monkeypatch.setenv("SPARK_CONF_DIR", str(write("conf/spark-defaults.conf", text).parent))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


def assert_same_entries(first, second):
    ours, theirs = (pq.ParquetFile(folder / "entries.parquet").read() for folder in (first, second))
    assert (
        len(set(zip(ours["phrase"].to_pylist(), ours["score"].to_pylist(), strict=True)))
        < len(ours) - 10
    ), "no ties"
    assert ours == theirs


def test_spark_gives_duckdbs_entries_in_the_same_order(cli, inputs_with_links, write, tmp_path):
    """The executors also tokenise, and train the HMM in two shares."""
    words = write(
        "words.tsv", "ja\tgloss\tsense\n寺院\ttemple\t1\nお寺\ttemple\t1\n建てる\tto build\t1\n"
    )
    build = (
        *inputs_with_links[:3],
        *inputs_with_links[5:],
        "--word-list",
        words,
        "--memory",
        "1GB",
        "--output",
    )
    cli(*build, tmp_path / "duckdb")
    cli.apart(*build, tmp_path / "it's [a] ~b:c\\ %41 辞書", "--engine", "spark", "--threads", 2)
    assert_same_entries(tmp_path / "duckdb", tmp_path / "it's [a] ~b:c\\ %41 辞書")


def test_a_killed_executor_changes_nothing(cli, inputs_with_links, tmp_path):
    build = (*inputs_with_links, "--recipe", "paper")
    cli(*build, "--output", tmp_path / "duckdb")
    cluster = ("--engine", "spark", "--spark-master", "local-cluster[2,1,1024]", "--memory", "1GB")
    with started(*build, *cluster, "--output", tmp_path / "spark") as process:
        read_until(process, "[pairs-statistical]")
        busy = []
        while not busy and process.poll() is None:
            executors = (
                pid
                for pid, line in descendants(process.pid).items()
                if "CoarseGrainedExecutorBackend" in line
            )
            busy = [
                pid
                for pid in executors
                if any("pyspark" in line for line in descendants(pid).values())
            ]
            time.sleep(0.1)
        os.kill(busy[0], signal.SIGKILL)
        log = process.stderr.read()
        assert process.wait() == 0, log
    assert "Lost executor" in log
    assert_same_entries(tmp_path / "duckdb", tmp_path / "spark")


def test_a_missing_java_is_named_before_any_work(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "needs Java" in cli.error(
        "paraphrase", "build", "taiyaku:sample", "--engine", "spark", "--output", tmp_path / "dict"
    )
    assert not (tmp_path / "dict").exists()


def test_the_callers_own_session_goes_on_as_it_was(tmp_path):
    script = f"""
from pyspark.sql import SparkSession
from taiyaku.paraphrase.pivoting.spark_engine import spark_engine
from pathlib import Path

folder = Path({str(tmp_path)!r})
mine = SparkSession.builder.master("local[1]").getOrCreate()
mine.range(3).createOrReplaceTempView("pairs")
mine.range(5).write.parquet(str(folder / "five"))
with spark_engine(None, folder / "scratch", 2**29, 1) as engine:
    engine.query("SELECT * FROM pairs", {{"pairs": folder / "five"}}, folder / "copy")
print(mine.table("pairs").count(), mine.read.parquet(str(folder / "copy")).count())
"""
    local = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=local, capture_output=True, text=True, timeout=300
    )
    assert done.stdout.split()[-2:] == ["3", "5"], done.stderr
