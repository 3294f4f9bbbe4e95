"""`paraphrase build` from nothing on a tenth, a third and all of kyoto-wikipedia, stage by stage, and lookups."""

import argparse
import json
import re
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, TAIYAKU, kyoto_rows, run, scores
from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.evaluation.recall import read_references

REFERENCES = DATA / "paraphrase-references.tsv"
RECIPES = {"statistical": ("--recipe", "statistical", "--memory", "4GB"), "best": ("--no-neural", "--memory", "1GB")}


def time_lookups(folder: Path) -> None:
    """In CPU time, which other work on the machine disturbs less."""
    start = time.process_time()
    dictionary = ParaphraseDictionary.open(folder)
    opening, times = time.process_time() - start, []
    for query in sorted({reference.query for reference in read_references(REFERENCES)}, key=hash):
        start = time.process_time()
        dictionary.lookup(query)
        times.append(1000 * (time.process_time() - start))
    median, slow = np.percentile(times, [50, 99])
    print(f"opening {1000 * opening:.0f} ms; lookup median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def build_by_stage(corpus: Path, folder: Path, *options: str) -> None:
    """Print the time, the highest resident memory and the disk of each stage that runs."""
    command, peaks, stages = (
        [*TAIYAKU, "paraphrase", "build", corpus, "--output", folder, *options],
        Counter[str](),
        [""],
    )
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        follow = (match[1] for line in process.stderr if (match := re.fullmatch(r"\[(.*)\]\n", line)))
        threading.Thread(target=stages.extend, args=[follow]).start()
        while process.poll() is None:
            with suppress(OSError):
                peaks[stages[-1]] = max(
                    peaks[stages[-1]], 4096 * int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
                )
            time.sleep(0.05)
    seconds, found = time.perf_counter() - start, scores("paraphrase", "score", folder, REFERENCES)
    print(*options, f"{seconds:.0f} s, {max(peaks.values()) / 1e9:.2f} GB, recall@10 {found['recall_at_10']:.3f}")
    records = json.loads((folder / "taiyaku.json").read_text(encoding="utf-8"))["stages"]
    for stage in stages[1:]:
        disk = sum(path.stat().st_size for path in (folder / "stages" / stage).rglob("*"))
        print(
            f"  {stage:<20}{records[stage]['seconds']:7.1f} s {peaks[stage] / 1e9:5.2f} GB {disk / 1e6:6.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    options = RECIPES[parser.parse_args().recipe]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Numba compiles once for an installation, not once a run.
        run(*TAIYAKU, "paraphrase", "build", "taiyaku:sample", "--output", folder / "sample", *options)
        for every in (10, 3, 1):
            print(f"1 row in {every}")
            build_by_stage(kyoto_rows(folder / "corpus.tsv", every), folder / str(every), *options)
        time_lookups(folder / "1")


if __name__ == "__main__":
    main()
