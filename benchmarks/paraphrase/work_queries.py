"""Dictionaries on model-written queries that nothing was tuned on: words of ten fields, and words
in sentences.

Each file has the answers that were model-labelled, shuffled and without scores. An answer that has
no label counts as wrong, and is listed so that it can be labelled.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.entries import Paraphrase
from taiyaku.paraphrase.dictionary.senses import is_own_spelling

TOP = 3
SURE = 0.75


def labelled(name: str) -> Iterator[tuple[str, str, dict[str, bool]]]:
    """Each query, its field or its sentence, and whether each of its labelled answers is right."""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]:
        query, setting, right, wrong = line.split("\t")
        yield (
            query,
            setting,
            dict.fromkeys(right.split(), True) | dict.fromkeys(wrong.split(), False),
        )


def is_right(query: str, hit: Paraphrase, labels: dict[str, bool]) -> bool:
    if hit.paraphrase not in labels:
        print(f"no label: {query} {hit.paraphrase}")
    return labels.get(hit.paraphrase, False)


def words(dictionary: ParaphraseDictionary) -> None:
    measures = defaultdict(list)
    for query, field, labels in labelled("work_labels.tsv"):
        hits = dictionary.lookup(query)
        best = [is_right(query, hit, labels) for hit in hits[:TOP]]
        measures["answered"].append(bool(hits))
        measures["top three"] += best
        measures[f"{SURE} or more"] += [
            is_right(query, hit, labels) for hit in hits if hit.score >= SURE
        ]
        measures[f"top three in {field}"] += best
    for name, values in measures.items():
        print(f"{name}: {fmean(values):.3f} of {len(values)}")


def sentences(dictionary: ParaphraseDictionary) -> None:
    measures = defaultdict(list)
    for query, sentence, labels in labelled("context_labels.tsv"):
        for name, context in (("without the sentence", None), ("with it", sentence)):
            first = next(
                hit for hit in dictionary.lookup(query, context=context) if not is_own_spelling(hit)
            )
            measures[f"first answer {name}"].append(is_right(query, first, labels))
    for name, values in measures.items():
        print(f"{name}: {fmean(values):.3f} of {len(values)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path)
    parser.add_argument(
        "--context", action="store_true", help="score the sentences, and not the words"
    )
    given = parser.parse_args()
    measure = sentences if given.context else words
    measure(ParaphraseDictionary.open(given.dictionary))


if __name__ == "__main__":
    main()
