"""Write the two inputs of the `comparison` grid that are no public corpus as they stand.

`parallel.tsv` has all of AMI, every fifth sentence of Tatoeba and every eightieth article of
kyoto-wikipedia. `BSD` is a KNP corpus of single sentences of BSD's dev, in which only some dropped
subjects are model-labelled.
"""

import argparse
import csv
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.output import to_knp
from taiyaku.corpora.knp.segmented import as_knp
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
        yield from ((f"kyoto-{name}", pair) for pair in pairs)


def write_parallel(data: Path, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["document", "ja", "en"])
        table.writerows(
            [name, pair.ja, pair.en] for name, pair in parallel_rows(data) if not pair.problem
        )


def write_dropped_subjects(data: Path, folder: Path) -> None:
    labels = defaultdict(list)
    for name in ("dialogue_labels.tsv", "dialogue_check.tsv"):
        for row in csv.DictReader(
            (_LABELS / name).read_text(encoding="utf-8").splitlines(), delimiter="\t"
        ):
            labels[int(row["line"])].append(row)
    (folder / "id").mkdir(parents=True)
    for split, lines in (("train", []), ("dev", []), ("test", sorted(labels))):
        (folder / f"id/{split}.id").write_text(
            "".join(f"line{line}\n" for line in lines), encoding="utf-8"
        )
    with (folder / "sentences.knp").open("w", encoding="utf-8") as file:
        for pair in ParallelCorpus(data / "bsd/dev.json"):
            if rows := labels.get(pair.line):
                text = SegmentedText.of("".join(pair.ja.split()))
                ends = [words[-1].end for words in text.words]
                choices = {
                    (bisect_right(ends, int(row["offset"])), "ガ"): Choice(
                        _PERSONS[row["subject"]], 1
                    )
                    for row in rows
                }
                file.write(
                    to_knp(as_knp(text, f"line{pair.line}"), Analysis(text.document, choices))
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    write_dropped_subjects(given.data, given.output / "BSD")
    write_parallel(given.data, given.output / "parallel.tsv")


if __name__ == "__main__":
    main()
