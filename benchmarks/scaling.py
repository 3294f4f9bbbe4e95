"""Time and peak memory of each command, at one size of input and at ten times that size.

`paraphrase build` at full size has its own benchmark. `fit` takes two steps at either size.
"""

import os
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import SCRATCH, Row, kyoto_rows, report, taiyaku
from taiyaku.corpora.knp.corpus import KnpCorpus

# Later commands read what earlier ones wrote.
COMMANDS = (
    "tokenize 5000.tsv",
    "align-statistical 5000.tsv --output links",
    "score-links links links",
    "report links --corpus 5000.tsv",
    "predict --config align --data.corpus 400.tsv --output neural",
    "zero-pronouns 400.tsv --links neural",
    "filter 400.tsv",
    "glossary 400.tsv",
    "paraphrase build 5000.tsv --no-neural --output dict",
    "paraphrase lookup dict 寺",
    "paraphrase export dict --format solr",
    "paraphrase adapt dict 5000.tsv --output adapted",
    "fit --config tlm_pr --config laptop --data.corpus 400.tsv --output run"
    " --trainer.max_steps 2 --trainer.limit_val_batches 0",
    "predict --config cohesion --model.encoder taiyaku:analyzer --data.corpus 40.knp"
    " --output predicted.knp",
    "score-cohesion 40.knp predicted.knp",
    "analyze 100.txt --lines",
    "analyze 100.txt",
)


def write_inputs(times: int, kwdlc: KnpCorpus) -> Path:
    """A folder of files that have `times` as many pairs, documents or lines as their names say."""
    folder = SCRATCH / str(times)
    folder.mkdir()
    for size in (5000, 400):
        kyoto_rows(folder / f"{size}.tsv", every=4, limit=size * times)
    (folder / "40.knp").write_bytes(b"".join(map(Path.read_bytes, kwdlc.files[: 40 * times])))
    rows = (folder / "400.tsv").read_text("utf-8").rstrip().split("\n")[: 100 * times]
    (folder / "100.txt").write_text("\n".join(row.split("\t")[1] for row in rows), "utf-8")
    return folder


def main(kwdlc: str, only: str = "") -> Iterator[Row]:
    """`only` chooses the commands that hold it."""
    os.environ["TAIYAKU_CACHE"] = str(SCRATCH / "cache")
    folders = [write_inputs(times, KnpCorpus(kwdlc)) for times in (1, 10)]
    for command in COMMANDS:
        if only in command:
            row: Row = {"Command": command}
            for folder in folders:
                with chdir(folder):
                    cost = taiyaku(command)
                row |= {f"{key} ×{folder.name}": value for key, value in vars(cost).items()}
            yield row


if __name__ == "__main__":
    report(main)
