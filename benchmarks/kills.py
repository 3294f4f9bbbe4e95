"""Kill each bulk command at random moments, and compare what it finally writes with an unbroken
run's.
"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import TAIYAKU, kyoto_rows
from taiyaku.storage.atomic import remove

COMMANDS = ("predict", "align-statistical", "paraphrase build")


def arguments_of(name: str, corpus: Path, encoder: str) -> list[object]:
    """All but the output's name, which comes last."""
    if name == "predict":
        exact = ("--trainer.precision", "32-true", "--model.encoder", encoder)
        return ["predict", "--config", "align", *exact, "--data.corpus", corpus, "--output"]
    return [*name.split(), corpus, *["--no-neural"] * (name == "paraphrase build"), "--output"]


def _result(output: Path) -> bytes | None:
    path = output / "entries.parquet" if output.is_dir() else output
    return path.read_bytes() if path.is_file() else None


def outputs_after_kills(
    arguments: list[object], folder: Path, kills: int
) -> tuple[bytes | None, list[bytes | None]]:
    """An unbroken run's output, and what the output's name holds after each kill and at each end.

    A run that ends before its kill is deleted, so that the next starts from nothing.
    """

    def run(output: Path, seconds: float | None = None) -> bool:
        command = list(map(str, (*TAIYAKU, *arguments, output)))
        try:
            done = subprocess.run(
                command, stderr=subprocess.PIPE, text=True, timeout=seconds, check=False
            )
        except subprocess.TimeoutExpired:
            return False
        if done.returncode:
            raise RuntimeError(done.stderr)
        return True

    start = time.monotonic()
    chance = random.Random(0)
    seen = []
    run(folder / "unbroken")
    whole = time.monotonic() - start
    while kills:
        start = time.monotonic()
        if run(folder / "broken", chance.uniform(0.2, 1) * whole):
            whole = max(time.monotonic() - start, 0.9 * whole)
            seen.append(_result(folder / "broken") or b"")
            remove(folder / "broken")
        else:
            seen.append(_result(folder / "broken"))
            kills -= 1
    run(folder / "broken")
    return _result(folder / "unbroken"), [*seen, _result(folder / "broken") or b""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument(
        "--encoder",
        default="tests/stored/aligner",
        help="default: a tiny one, so that runs are short",
    )
    given = parser.parse_args()
    for name in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            corpus = kyoto_rows(
                Path(folder, "corpus.tsv"), limit=given.pairs // (4 if name == "predict" else 1)
            )
            expected, seen = outputs_after_kills(
                arguments_of(name, corpus, given.encoder), Path(folder), given.kills
            )
        written = [output for output in seen if output is not None]
        print(
            f"{name}: {given.kills} kills; {written.count(expected)} of {len(written)} outputs are the unbroken run's",
            flush=True,
        )


if __name__ == "__main__":
    main()
