"""How often analysers find who a dropped subject is, in single sentences of BSD's dev, as the mean
over two persons.

The labels are model-labelled: dialogue_labels.tsv is to tune on, and dialogue_check.tsv is held
out. Their offsets count the sentence's characters without white space. Each later model is also set
against the first, with a 95% interval from resampling the sentences.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_passages
from taiyaku.api.description import Description
from taiyaku.api.text_analysis import TextAnalysis
from taiyaku.cohesion.reading import turn_phrases
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.prose.passages import Passage
from taiyaku.corpora.prose.records import TextRecords


def in_dialogues(
    analyzer: CohesionAnalyzer, lines: list[int]
) -> list[tuple[TextAnalysis, dict[str, str | None]]]:
    """Each line's analysis as a turn of its dialogue, and the names of its speaker and its
    listener.
    """
    found = {}
    for turns in TextRecords(DATA / "bsd/dev.json", "utf-8", None, None):
        if {turn.line for turn in turns}.isdisjoint(lines):
            continue
        texts = ["".join(turn.text.split()) for turn in turns]
        passage = Passage.of_turns(texts, [turn.speaker for turn in turns])
        (reading,) = read_passages(analyzer, [passage])
        start = 0
        description = Description(reading)
        phrases = turn_phrases(passage, reading.segmented)
        for turn, text, own, listener in zip(
            turns, texts, phrases, passage.listeners(), strict=True
        ):
            found[turn.line] = (
                description.part(own, start, start + len(text)),
                {"著者": turn.speaker, "読者": listener},
            )
            start += len(text) + 1
    return [found[line] for line in lines]


def verdicts(model: str, rows: list[dict[str, str]], texts: list[str], whole: bool) -> np.ndarray:
    """In 名前が分かる, the person is the ガ２ argument, so that counts beside a ガ that is written."""
    right = []
    analyzer = CohesionAnalyzer.load(model)
    alone = ((analysis, {}) for analysis in analyzer.analyze_many(texts))
    results = in_dialogues(analyzer, [int(row["line"]) for row in rows]) if whole else alone
    for row, (analysis, names) in zip(rows, results, strict=True):
        own = (one for one in analysis.predicates if one.start <= int(row["offset"]) < one.end)
        arguments = {
            argument.case: argument for predicate in own for argument in predicate.arguments
        }
        subject = arguments.get("ガ" if "ガ" in arguments and arguments["ガ"].omitted else "ガ２")
        right.append(
            bool(
                subject
                and (names.get(row["subject"]) or row["subject"]) in (subject.text, subject.name)
            )
        )
    return np.array(right, float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["taiyaku:analyzer"])
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument(
        "--whole", action="store_true", help="analyse whole dialogues, with their speakers"
    )
    given = parser.parse_args()
    labels = Path(__file__).with_name(
        "dialogue_labels.tsv" if given.split == "val" else "dialogue_check.tsv"
    )
    with labels.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    japanese = {
        pair.line: "".join(pair.ja.split()) for pair in ParallelCorpus(DATA / "bsd/dev.json")
    }
    lines, sentence = np.unique([int(row["line"]) for row in rows], return_inverse=True)
    persons = np.array([[row["subject"] == name for row in rows] for name in ("著者", "読者")])
    draws = np.random.default_rng(0).multinomial(
        len(lines), np.ones(len(lines)) / len(lines), 2000
    )[:, sentence]
    first = None
    for model in given.models:
        right = verdicts(model, rows, [japanese[int(row["line"])] for row in rows], given.whole)
        shares = persons @ right / persons.sum(1)
        drawn = ((draws * right) @ persons.T / (draws @ persons.T)).mean(1)
        print(
            f"{model}: speaker {shares[0]:.1%}, listener {shares[1]:.1%} of {persons.sum(1)}; mean {shares.mean():.1%}"
        )
        print("  interval", np.percentile(100 * drawn, (2.5, 97.5)).round(1))
        if first is None:
            first = drawn
        else:
            print(
                "  interval of the difference",
                np.percentile(100 * (drawn - first), (2.5, 97.5)).round(1),
            )


if __name__ == "__main__":
    main()
