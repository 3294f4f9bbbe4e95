"""Write the table of words that are often linked, from kyoto-wikipedia, Tanaka and AMI."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import save_file

from taiyaku.alignment.associations import Associations
from taiyaku.commands.main import run_command
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_linked
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.tokenized import tokenize_pair


def lines(longest: int, *paths: Path) -> Iterator[str]:
    corpus = ParallelCorpus(list(map(str, paths)))
    for pair in (tokenize_pair(record, corpus.splitting) for record in corpus):
        if not pair.problem and max(len(pair.ja), len(pair.en)) <= longest:
            yield f"{barred_line(pair.ja, pair.en)}\n"


def table(data: Path, work: Path) -> Associations:
    """The encyclopaedia and the everyday text get an HMM each."""
    texts = {
        work / "kyoto.txt": [*lines(100, data / "kyoto-wikipedia.tsv.xz")],
        work / "everyday.txt": [
            *lines(1000, data / "ami/dev.json", data / "ami/test.json"),
            *lines(1000, data / "tanaka/train"),
        ],
    }
    for path, text in texts.items():
        path.write_text("".join(text), encoding="utf-8")
        run_command("align-statistical", [str(path), "--output", str(path.with_suffix(".links"))])
    linked = (
        item
        for path in texts
        for item in read_linked(ParallelCorpus(path), path.with_suffix(".links"))
    )
    return Associations.count((pair.ja, pair.en, links.sure) for pair, links in linked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as work:
        save_file(table(given.data, Path(work)).state_dict(), given.output)


if __name__ == "__main__":
    main()
