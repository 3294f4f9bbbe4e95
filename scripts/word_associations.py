"""The table of words that are often linked, from kyoto-wikipedia, Tanaka and AMI."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from jsonargparse import auto_cli
from safetensors.torch import save_file

from taiyaku.alignment.associations import count_associations
from taiyaku.api.links import align_statistical
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_linked
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.tokenized import tokenize_corpus


def lines(longest: int, *paths: Path) -> Iterator[str]:
    for pair in tokenize_corpus(ParallelCorpus(paths)):
        if not pair.problem and max(len(pair.ja), len(pair.en)) <= longest:
            yield f"{barred_line(pair.ja, pair.en)}\n"


def linked(*texts: Iterable[str]) -> Iterator[tuple]:
    """Each text gets an HMM of its own."""
    for text in texts:
        with TemporaryDirectory() as work:
            corpus = Path(work, "corpus.txt")
            links = Path(work, "links")
            corpus.write_text("".join(text), "utf-8")
            align_statistical(corpus, links)
            for pair, line in read_linked(ParallelCorpus(corpus), links):
                yield pair.ja, pair.en, line.sure


def main(data: Path, output: Path) -> None:
    """Write the table to `output`, given the folder `data` of the corpora."""
    encyclopaedia = lines(100, data / "kyoto-wikipedia.tsv.xz")
    meetings = lines(1000, data / "ami/dev.json", data / "ami/test.json")
    everyday = chain(meetings, lines(1000, data / "tanaka/train"))
    save_file(count_associations(linked(encyclopaedia, everyday)), output)


if __name__ == "__main__":
    auto_cli(main)
