"""Zero-anaphora F on the raw text of a KWDLC split.

A base phrase stands for the gold one that holds the last character of its head. A predicate that
the gold segmentation lacks counts against precision with each omitted argument that it is given.
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.cohesion.segmentation import gold_places
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import ZERO_KINDS, count_document, kind_of, scored_roles, summarize
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import CASES, Answer, Document, Relations
from taiyaku.language.segmentation import SegmentedText


def on_gold_phrases(
    gold: Document, text: SegmentedText, analysis: Analysis, tally: Counter[str]
) -> Relations:
    place = gold_places(gold, text)
    relations = Relations()
    ours = find_roles(analysis.document)
    theirs = scored_roles(gold)
    for (index, case), (referent, _) in sorted(analysis.choices.items()):
        if case not in CASES or referent is None or not ours[index].verbal:
            continue
        omitted = kind_of(text.document, index, case, referent) in ZERO_KINDS
        target = place[referent] if referent >= 0 else referent
        if not theirs[place[index]].verbal or (place[index], case) in relations:
            tally["extra"] += omitted
        elif target != place[index]:
            relations[place[index], case] = Answer((target,), (target,))
            tally["answers"] += 1
            tally["marked right"] += omitted == (
                kind_of(gold, place[index], case, target) in ZERO_KINDS
            )
    return relations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("kwdlc")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    given = parser.parse_args()
    tally = Counter[str]()
    documents = KnpCorpus(given.kwdlc).splits(None)[given.split]
    analyzer = CohesionAnalyzer.load(given.model)
    results = list(
        read_texts(analyzer, ("".join(phrase.text for phrase in one.phrases) for one in documents))
    )
    counts = [
        count_document(one, on_gold_phrases(one, result.segmented, result.analysis, tally))
        for one, result in zip(documents, results, strict=True)
    ]
    raw = summarize(np.sum(counts, 0))["zero"]["all"]
    raw_f1 = 2 * raw.right / (raw.predicted + tally["extra"] + raw.gold)
    marked = tally["marked right"] / tally["answers"]
    print(f"F on raw text {raw_f1:.3f}")
    print(
        f"{tally['extra']} answers for extra predicates; {marked:.1%} rightly marked omitted or not"
    )


if __name__ == "__main__":
    main()
