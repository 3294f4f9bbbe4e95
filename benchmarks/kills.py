"""Kill each bulk command at random moments, and compare its output with an unbroken run's."""

import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import SCRATCH, TAIYAKU, Row, kyoto_rows, report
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


def main(kills: int = 20, pairs: int = 6000) -> Iterator[Row]:
    for name in COMMANDS:
        folder = SCRATCH / name
        folder.mkdir()
        corpus = kyoto_rows(folder / "corpus.tsv", limit=pairs // (4 if name == "predict" else 1))
        # A tiny encoder keeps the runs short.
        arguments = arguments_of(name, corpus, "tests/stored/aligner")
        expected, seen = outputs_after_kills(arguments, folder, kills)
        outputs = len(seen) - seen.count(None)
        yield {"Command": name, "Outputs": outputs, "The unbroken run's": seen.count(expected)}


if __name__ == "__main__":
    report(main)
