"""A dictionary on model-written queries that nothing was tuned on: words of work, and sentences.

Each file has the answers that were model-labelled, shuffled and without scores. An answer that has
no label counts as wrong, and is listed so that it can be labelled.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Row, report
from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.entries import Paraphrase
from taiyaku.paraphrase.dictionary.senses import is_own_spelling

Answers = Iterator[tuple[str, list[Paraphrase]]]
"""Each measure's name, and the answers that it judges."""


def of_word(dictionary: ParaphraseDictionary, query: str, field: str) -> Answers:
    hits = dictionary.lookup(query)
    yield "top three", hits[:3]
    yield f"top three in {field}", hits[:3]
    for low, high in pairwise((0.25, 0.5, 0.75, 1.01)):
        yield f"top three from {low}", [hit for hit in hits[:3] if low <= hit.score < high]
    yield "0.75 or more", [hit for hit in hits if hit.score >= 0.75]


def in_sentence(dictionary: ParaphraseDictionary, query: str, sentence: str) -> Answers:
    hits = [hit for hit in dictionary.lookup(query) if not is_own_spelling(hit)]
    yield "first answer without the sentence", hits[:1]
    yield "first answer with it", dictionary.lookup(query, 1, context=sentence)


def main(dictionary: str, context: bool = False) -> Iterator[Row]:
    """With `context`, it scores the sentences and not the words."""
    opened = ParaphraseDictionary.open(dictionary)
    labels = Path(__file__).with_name("context_labels.tsv" if context else "work_labels.tsv")
    answers = in_sentence if context else of_word
    measures = defaultdict(list)
    for line in labels.read_text(encoding="utf-8").splitlines()[1:]:
        query, setting, right, wrong = line.split("\t")
        measures["answered"].append(bool(opened.lookup(query)))
        for name, hits in answers(opened, query, setting):
            for hit in hits:
                measures[name].append(hit.paraphrase in right.split())
                if hit.paraphrase not in f"{right} {wrong}".split():
                    print("no label:", query, hit.paraphrase)
    for name, values in measures.items():
        yield {"Measure": name, "Share": fmean(values), "Of": len(values)}


if __name__ == "__main__":
    report(main)
