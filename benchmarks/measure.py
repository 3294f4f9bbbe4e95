"""The one harness of the benchmarks: it finds the data, times the runs and prints the table."""

import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from scripts.corpora import DATA

MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"
ALIGNERS = Path("runs/aligners.json")
TAIYAKU = (sys.executable, "-m", "taiyaku")

_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)
"""A folder for a benchmark's files, which goes when the benchmark ends."""
Row = dict[str, object]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return str(value)


def print_tables(rows: Iterable[Row]) -> None:
    """Print each row as it comes, in Markdown. A row with other keys starts another table."""
    columns: list[str] = []
    for row in rows:
        if list(row) != columns:
            columns = list(row)
            print("\n|", " | ".join(columns), "|")
            print("| --- " * len(columns) + "|")
        print("|", " | ".join(map(_cell, row.values())), "|", flush=True)


def report(benchmark: Callable[..., Iterable[Row]]) -> None:
    """Make a benchmark's arguments into a command line, run it, and print the rows it yields."""
    from jsonargparse import auto_cli

    with _SCRATCH:
        print_tables(auto_cli(benchmark))


@dataclass(frozen=True)
class Cost:
    """`peak_gb` is the highest resident memory of any one of the command's processes."""

    seconds: float
    peak_gb: float


def run(*command: object, stdout: Path | None = None, env: Mapping[str, str] | None = None) -> Cost:
    start = time.perf_counter()
    with Path(stdout or os.devnull).open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def taiyaku(line: str, *paths: object) -> Cost:
    """Run one of our commands. Each `{}` among the words of `line` stands for one of `paths`."""
    remaining = iter(paths)
    return run(*TAIYAKU, *(next(remaining) if word == "{}" else word for word in line.split()))


def scores(*arguments: object) -> Any:
    """The JSON of a scoring command."""
    return json.loads(subprocess.check_output([*TAIYAKU, *map(str, arguments), "--json"]))


def kyoto_rows(path: Path, every: int = 1, limit: int | None = None) -> Path:
    """Write every so many rows of kyoto-wikipedia, from the first, to `path`."""
    with lzma.open(DATA / "kyoto-wikipedia.tsv.xz") as file:
        path.write_bytes(b"".join(file.readlines()[::every][:limit]))
    return path


def kftt_test() -> list[tuple[list[str], list[str]]]:
    return tokenized_pairs(DATA / "kftt-gold/test")


def tokenized_pairs(prefix: Path) -> list[tuple[list[str], list[str]]]:
    """The words of each line of `PREFIX.ja` and `PREFIX.en`."""
    ja, en = (
        [line.strip(" ").split(" ") for line in path.read_text("utf-8").split("\n")[:-1]]
        for path in (prefix.with_suffix(".ja"), prefix.with_suffix(".en"))
    )
    return list(zip(ja, en, strict=True))


def seconds_of(step: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    step()
    return clock() - start


def median_seconds(steps: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each step's median time.

    The steps take turns, so a busy moment hits them alike. The first turn is not counted.
    """
    turns = [list(map(seconds_of, steps)) for _ in range(rounds + 1)]
    return list(map(median, zip(*turns[1:], strict=True)))


def record_aligner(name: str, rate: float, f1: float) -> None:
    """Keep pairs a second and pooled F for `benchmarks.alignment.chart`."""
    points = json.loads(ALIGNERS.read_text()) if ALIGNERS.is_file() else {}
    ALIGNERS.parent.mkdir(exist_ok=True)
    ALIGNERS.write_text(json.dumps(points | {name: [rate, f1]}))
