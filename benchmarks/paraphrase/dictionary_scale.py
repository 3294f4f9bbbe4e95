"""`paraphrase build` from nothing on a tenth, a third and all of kyoto-wikipedia, stage by stage,
and lookups.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, TAIYAKU, kyoto_rows, run, scores
from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.evaluation.recall import read_references

REFERENCES = DATA / "paraphrase-references.tsv"
RECIPES = {
    "statistical": ("--recipe", "statistical", "--memory", "4GB"),
    "best": ("--no-neural", "--memory", "1GB"),
}


def time_lookups(folder: Path) -> None:
    """In CPU time, which other work on the machine disturbs less."""
    start = time.process_time()
    dictionary = ParaphraseDictionary.open(folder)
    opening = time.process_time() - start
    times = []
    for query in sorted({reference.query for reference in read_references(REFERENCES)}, key=hash):
        start = time.process_time()
        dictionary.lookup(query)
        times.append(1000 * (time.process_time() - start))
    median, slow = np.percentile(times, [50, 99])
    print(
        f"opening {1000 * opening:.0f} ms; lookup median {median:.2f} ms, 99th percentile {slow:.2f} ms"
    )


def _resident(process: int) -> int:
    """The bytes of a process and its children.

    A file that several of them map is counted for each.
    """
    try:
        children = "".join(
            path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")
        )
        own = 4096 * int(Path(f"/proc/{process}/statm").read_text().split()[1])
    except OSError:
        return 0
    return own + sum(map(_resident, map(int, children.split())))


def build_by_stage(corpus: Path, folder: Path, *options: str) -> None:
    """Print the time, the highest resident memory and the disk of each stage that runs, as it ends."""
    command = [*TAIYAKU, "paraphrase", "build", corpus, "--output", folder, *options]
    peaks = [0]
    start = time.perf_counter()
    before = os.times()
    driver = [0.0, 0.0]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:

        def watch() -> None:
            while process.poll() is None:
                peaks[-1] = max(peaks[-1], _resident(process.pid))
                with suppress(OSError):
                    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
                    driver[:] = (
                        (int(fields[13]) + int(fields[14])) / 100,
                        max(driver[1], int(fields[23]) * 4096 / 1e9),
                    )
                time.sleep(0.2)

        threading.Thread(target=watch).start()
        for line in process.stderr:
            sys.stderr.write(line)
            if ended := re.fullmatch(r"\[(.*?)\] .* \((.*) s\)\n", line):
                disk = sum(
                    path.stat().st_size for path in (folder / "stages" / ended[1]).rglob("*")
                )
                print(
                    f"  {ended[1]:<20}{ended[2]:>7} s {peaks[-1] / 1e9:5.2f} GB {disk / 1e6:6.0f} MB",
                    flush=True,
                )
                peaks.append(0)
    if process.returncode:
        sys.exit(f"failed: {command}")
    seconds = time.perf_counter() - start
    processor = sum(os.times()[2:4]) - sum(before[2:4])
    recall = scores("paraphrase", "score", folder, REFERENCES)["recall_at_10"]
    print(
        *options,
        f"{seconds:.0f} s, {processor:.0f} s of CPU, {max(peaks) / 1e9:.2f} GB, recall@10 {recall:.3f}",
    )
    print(
        "Of that, the first process, which is Spark's driver: {:.0f} s of CPU, {:.2f} GB".format(
            *driver
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    options = RECIPES[parser.parse_args().recipe]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Numba compiles once for an installation, not once a run.
        run(
            *TAIYAKU,
            "paraphrase",
            "build",
            "taiyaku:sample",
            "--output",
            folder / "sample",
            *options,
        )
        for every in (10, 3, 1):
            print(f"1 row in {every}")
            build_by_stage(kyoto_rows(folder / "corpus.tsv", every), folder / str(every), *options)
        time_lookups(folder / "1")


if __name__ == "__main__":
    main()
