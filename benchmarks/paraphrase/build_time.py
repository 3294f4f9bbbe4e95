"""The default recipe with `--no-neural` on one thread, from nothing: this checkout beside another, in CPU seconds."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import TAIYAKU, kyoto_rows


def cpu_seconds(checkout: Path, corpus: object, output: Path) -> float:
    command = [*TAIYAKU, "paraphrase", "build", str(corpus), "--no-neural", "--threads", "1", "--output", str(output)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=checkout, env={**os.environ, "PYTHONPATH": str(checkout)}, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout of another version, whose dependencies are installed")
    parser.add_argument("--every", type=int, default=1, help="use one row of kyoto-wikipedia in so many")
    given = parser.parse_args()
    times = []
    with tempfile.TemporaryDirectory() as name:
        corpus = kyoto_rows(Path(name, "corpus.tsv"), given.every)
        for number, checkout in enumerate((given.other.resolve(), Path(__file__).parents[2])):
            # Numba compiles once for an installation, not once a run.
            cpu_seconds(checkout, "taiyaku:sample", Path(name, f"sample-{number}"))
            times.append(cpu_seconds(checkout, corpus, Path(name, str(number))))
    print(f"{given.other}: {times[0]:.0f} CPU seconds; this checkout: {times[1]:.0f}, {times[1] / times[0]:.2f} times")


if __name__ == "__main__":
    main()
