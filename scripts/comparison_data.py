"""Write the two inputs of the `comparison` grid that are no public corpus as they stand.

`parallel.tsv` has all of AMI, every fifth sentence of Tatoeba and every eightieth article of
kyoto-wikipedia. `BSD` is a KNP corpus of single sentences of BSD's dev, in which only some dropped
subjects are model-labelled.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from jsonargparse import auto_cli

from scripts.dialogue_data import Labelled, phrase_at, write_corpus
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.language.documents import AUTHOR, READER
from taiyaku.language.segmentation import SegmentedText

_LABELS = Path(__file__).parents[1] / "benchmarks" / "cohesion"
_PERSONS = {"著者": AUTHOR, "読者": READER}


def parallel_rows(data: Path) -> Iterator[tuple[str, SentencePair]]:
    """Each pair with its document. Tatoeba's sentences are unrelated, so each is a document."""
    for pair in ParallelCorpus([data / "ami/dev.json", data / "ami/test.json"]):
        yield f"ami-{pair.document}", pair
    for pair in islice(ParallelCorpus(data / "tatoeba.tsv.xz"), 0, None, 5):
        yield f"tatoeba-{pair.line}", pair
    articles = groupby(ParallelCorpus(data / "kyoto-wikipedia.tsv.xz"), lambda pair: pair.document)
    for name, pairs in islice(articles, 0, None, 80):
        for pair in pairs:
            yield f"kyoto-{name}", pair


def dropped_subjects(data: Path) -> Iterator[Labelled]:
    labels = defaultdict(list)
    for name in ("dialogue_labels.tsv", "dialogue_check.tsv"):
        lines = (_LABELS / name).read_text("utf-8").splitlines()
        for row in csv.DictReader(lines, delimiter="\t"):
            labels[int(row["line"])].append(row)
    for pair in ParallelCorpus(data / "bsd/dev.json"):
        if rows := labels[pair.line]:
            text = SegmentedText.of("".join(pair.ja.split()))
            choices = {
                (phrase_at(text, int(row["offset"])), "ガ"): Choice(_PERSONS[row["subject"]], 1)
                for row in rows
            }
            yield pair.line, text, Analysis(text.document, choices)


def main(data: Path, output: Path) -> None:
    """Write the two inputs of the `comparison` grid that are no public corpus as they stand.

    Args:
        data: The folder of the corpora.
        output: The folder for `BSD` and `parallel.tsv`.
    """
    write_corpus(output / "BSD", "test", dropped_subjects(data))
    with (output / "parallel.tsv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["document", "ja", "en"])
        for name, pair in parallel_rows(data):
            if not pair.problem:
                table.writerow([name, pair.ja, pair.en])


if __name__ == "__main__":
    auto_cli(main)
