"""How often an analyser finds who a dropped subject is, in single sentences of BSD's dev.

The score is the mean over the speaker and the listener, with a 95% interval from resampling the
sentences. The labels are model-labelled: dialogue_labels.tsv is to tune on, and dialogue_check.tsv
is held out. Their offsets count the sentence's characters without white space.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.cohesion.segmentation import Split
from benchmarks.measure import DATA, Row, report
from taiyaku import CohesionAnalyzer
from taiyaku.api.text_analysis import TextAnalysis
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.shipped.models import ANALYZER

INTERVAL = 2.5, 97.5
LABELS = {"val": "dialogue_labels.tsv", "test": "dialogue_check.tsv"}


def has_subject(analysis: TextAnalysis, offset: int, person: str) -> bool:
    """In 名前が分かる the person is ガ２, so that counts beside a ガ that is written."""
    arguments = {
        argument.case: argument
        for predicate in analysis.predicates
        if predicate.start <= offset < predicate.end
        for argument in predicate.arguments
    }
    subject = arguments.get("ガ" if "ガ" in arguments and arguments["ガ"].omitted else "ガ２")
    return subject is not None and person in (subject.text, subject.name)


def main(model: str = ANALYZER, beside: str | None = None, split: Split = "test") -> Iterator[Row]:
    with Path(__file__).with_name(LABELS[split]).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    japanese = {pair.line: pair.ja for pair in ParallelCorpus(DATA / "bsd/dev.json")}
    lines = [int(row["line"]) for row in rows]
    texts = ["".join(japanese[line].split()) for line in lines]
    distinct, sentence_of = np.unique(lines, return_inverse=True)
    # `persons` is (2, labels). `draws` is (samples, labels), and counts each label in each sample.
    persons = np.array([[row["subject"] == name for row in rows] for name in ("著者", "読者")])
    evenly = np.full(len(distinct), 1 / len(distinct))
    draws = np.random.default_rng(0).multinomial(len(distinct), evenly, 2000)[:, sentence_of]
    sampled = []
    for name in filter(None, (model, beside)):
        analyses = CohesionAnalyzer.load(name).analyze_many(texts)
        right = [
            has_subject(analysis, int(row["offset"]), row["subject"])
            for row, analysis in zip(rows, analyses, strict=True)
        ]
        speaker, listener = (persons * right).sum(1) / persons.sum(1)
        sampled.append(((draws * right) @ persons.T / (draws @ persons.T)).mean(1))
        interval = np.percentile(sampled[-1], INTERVAL)
        shares = {"Speaker": speaker, "Listener": listener, "Mean": (speaker + listener) / 2}
        yield {"Model": name, **shares, "Interval": interval}
    if beside:
        yield {"The difference": np.percentile(sampled[0] - sampled[1], INTERVAL)}


if __name__ == "__main__":
    report(main)
