"""`paraphrase build` with every repeat counted, stage by stage. Run it again after a kill."""

import json
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import TAIYAKU, Row, report, scores
from scripts.paraphrase_references import REFERENCES


def resident_gb(process: int) -> float:
    return 4096 * int(Path(f"/proc/{process}/statm").read_text().split()[1]) / 1e9


def with_children_gb(process: int) -> float:
    """A file that several of them map is counted for each."""
    try:
        threads = Path(f"/proc/{process}/task").glob("*/children")
        children = "".join(map(Path.read_text, threads)).split()
        return resident_gb(process) + sum(map(with_children_gb, map(int, children)))
    except OSError:
        return 0


def main(
    corpus: Path, dictionary: Path, recipe: str = "best", engine: str = "duckdb"
) -> Iterator[Row]:
    """The first process is Spark's driver."""
    options = ["--recipe", recipe, "--engine", engine, "--keep-repeats"]
    if recipe == "best":
        options.append("--no-neural")
    stages = dictionary / "stages"
    peaks = Counter()
    driver_gb = 0.0
    start = time.perf_counter()
    build = subprocess.Popen(
        [*TAIYAKU, "paraphrase", "build", corpus, "--output", dictionary, *options]
    )
    while build.poll() is None:
        for draft in stages.glob(f".draft-{build.pid}-*"):
            peaks |= {draft.name.split("-", 2)[2]: with_children_gb(build.pid)}
        driver_gb = max(driver_gb, resident_gb(build.pid))
        ticks = Path(f"/proc/{build.pid}/stat").read_text().split()[13:15]
        time.sleep(0.2)
    if build.returncode:
        raise SystemExit(build.returncode)
    seconds = time.perf_counter() - start
    for name, stage in json.loads((dictionary / "taiyaku.json").read_bytes())["stages"].items():
        disk = sum(path.stat().st_size for path in (stages / name).rglob("*")) / 1e6
        yield {"Stage": name, "Seconds": stage["seconds"], "Peak GB": peaks[name], "MB": disk}
    yield {
        "Seconds": seconds,
        "CPU seconds of the first process": sum(map(int, ticks)) / 100,
        "Its peak GB": driver_gb,
        "Recall@10": scores("paraphrase", "score", dictionary, REFERENCES)["recall_at_10"],
    }


if __name__ == "__main__":
    report(main)
