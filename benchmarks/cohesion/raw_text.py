"""Zero-anaphora F on the raw text of a KWDLC split.

A base phrase stands for the gold one that holds the last character of its head. A predicate that
the gold segmentation lacks counts against precision with each omitted argument that it is given.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.cohesion.segmentation import Split, gold_places, raw_text
from benchmarks.measure import Row, report
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.reading import Reading
from taiyaku.cohesion.scores import ZERO_KINDS, count_document, kind_of, scored_roles, summarize
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import CASES, Answer, Document, Relations
from taiyaku.shipped.models import ANALYZER


def on_gold_phrases(gold: Document, reading: Reading) -> tuple[Relations, int]:
    """The answers on the gold phrases, and the count of omitted arguments of other predicates."""
    place = gold_places(gold, reading.segmented)
    document = reading.analysis.document
    our_roles = find_roles(document)
    gold_roles = scored_roles(gold)
    relations = Relations()
    extra = 0
    for (index, case), (referent, _) in sorted(reading.analysis.choices.items()):
        if case not in CASES or referent is None or not our_roles[index].verbal:
            continue
        target = place[referent] if referent >= 0 else referent
        if not gold_roles[place[index]].verbal or (place[index], case) in relations:
            extra += kind_of(reading.segmented.document, index, case, referent) in ZERO_KINDS
        elif target != place[index]:
            relations[place[index], case] = Answer((target,), (target,))
    return relations, extra


def main(kwdlc: str, model: str = ANALYZER, split: Split = "test") -> Iterator[Row]:
    documents = KnpCorpus(kwdlc).splits(None)[split]
    readings = read_texts(CohesionAnalyzer.load(model), map(raw_text, documents))
    answers, extra = zip(*map(on_gold_phrases, documents, readings), strict=True)
    zero = summarize(np.sum(list(map(count_document, documents, answers)), 0))["zero"]["all"]
    yield {"F on raw text": 2 * zero.right / (zero.predicted + sum(extra) + zero.gold)}


if __name__ == "__main__":
    report(main)
