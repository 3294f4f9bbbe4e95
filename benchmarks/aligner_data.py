"""What the shipped aligners learn from, out of kyoto-wikipedia, Tanaka and AMI.

`table` writes the word associations. `text` and `more-text` write two samples of pairs, which the teacher labels for
`align_fast`.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import save_file

from benchmarks.measure import DATA, TAIYAKU, kyoto_rows, run
from taiyaku.alignment.associations import Associations
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_linked
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair

AMI, TANAKA = [DATA / "ami/dev.json", DATA / "ami/test.json"], [DATA / "tanaka/train"]


def words(paths: list[Path], every: int = 1, start: int = 0) -> Iterator[TokenizedPair]:
    corpus = ParallelCorpus(list(map(str, paths)))
    pairs = (tokenize_pair(record, corpus.splitting) for record in islice(corpus, start, None, every))
    return (pair for pair in pairs if not pair.problem)


def write(path: Path, pairs: list[TokenizedPair], longest: int) -> None:
    kept = (pair for pair in pairs if max(len(pair.ja), len(pair.en)) <= longest)
    path.write_text("".join(f"{barred_line(pair.ja, pair.en)}\n" for pair in kept), encoding="utf-8")


def table(work: Path, output: Path) -> None:
    """The encyclopaedia and the everyday text get an HMM each."""
    texts = work / "kyoto.txt", work / "everyday.txt"
    write(texts[0], list(words([kyoto_rows(work / "kyoto.tsv")])), 100)
    write(texts[1], [*words(AMI), *words(TANAKA)], 1000)
    for text in texts:
        run(*TAIYAKU, "align-statistical", text, "--output", text.with_suffix(".links"))
    linked = (item for text in texts for item in read_linked(ParallelCorpus(text), text.with_suffix(".links")))
    save_file(Associations.count((pair.ja, pair.en, links.sure) for pair, links in linked).state_dict(), output)


def text(work: Path, output: Path) -> None:
    write(output, [*words([kyoto_rows(work / "kyoto.tsv", 56)]), *words(AMI, 4), *words(TANAKA, 25)], 60)


def more_text(work: Path, output: Path) -> None:
    """The rows halfway between those of `text`."""
    write(output, [*words([kyoto_rows(work / "kyoto.tsv", 28)], 2, 1), *words(AMI, 4, 2), *words(TANAKA, 25, 12)], 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("table", "text", "more-text"))
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as work:
        {"table": table, "text": text, "more-text": more_text}[given.what](Path(work), given.output)


if __name__ == "__main__":
    main()
