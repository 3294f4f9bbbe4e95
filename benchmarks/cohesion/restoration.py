"""What `--format restored` puts back in the raw text of KWDLC, and how good the chains are.

An insertion is right if the corpus gives its predicate that argument. CoNLL F is the mean of MUC,
B-cubed and CEAF-e over chains of two mentions or more, in which a mention is a gold base phrase.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment
from scipy.stats import hmean

from benchmarks.cohesion.segmentation import Split, gold_places, raw_text
from benchmarks.measure import Row, report
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.reading import Reading
from taiyaku.cohesion.restoration import Restoring, insertions
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of, scored_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import COREFERENCE, SOMEONE, Document

Chains = list[set[int]]


def count_insertions(gold: Document, reading: Reading, restoring: Restoring) -> Counter[str]:
    place = gold_places(gold, reading.segmented)
    roles = scored_roles(gold)
    tally = Counter[str]()
    omitted = {
        (index, case): answer.labelled[0]
        for (index, case), answer in gold.relations.items()
        if case in ("ガ", "ヲ") and roles[index].verbal and answer.labelled
        if kind_of(gold, index, case, answer.labelled[0]) in ZERO_KINDS
    }
    shared = set()
    for insertion in insertions(reading, restoring):
        key = (place[insertion.predicate], insertion.case)
        referent = place[insertion.referent] if insertion.referent >= 0 else insertion.referent
        is_right = key in gold.relations and referent in gold.relations[key].accepted
        tally.update({"inserted": 1, "right": is_right, "restored": is_right and key in omitted})
        shared |= {
            (index, case)
            for index, case in omitted
            if case == insertion.case
            and index >= key[0]
            and gold.phrases[index].sentence == gold.phrases[key[0]].sentence
            if referent in gold.relations[index, case].accepted
        }
    tally.update({"omitted": len(omitted), "shared": len(shared)})
    return tally


def gold_chains(gold: Document) -> Chains:
    linked = DisjointSet(range(len(gold.phrases)))
    for (index, relation), answer in gold.relations.items():
        if relation == COREFERENCE:
            for referent in set(answer.accepted) - {SOMEONE}:
                linked.add(referent)
                linked.merge(index, referent)
    return [{mention for mention in chain if mention >= 0} for chain in linked.subsets()]


def conll_sums(gold: Document, reading: Reading) -> np.ndarray:
    """(3 measures, recall and precision, numerator and denominator) for one document."""
    place = gold_places(gold, reading.segmented)
    predicted = [{place[index] for index in chain} for chain in reading.chains.values()]
    sides = [[chain for chain in side if len(chain) > 1] for side in (gold_chains(gold), predicted)]
    sizes = [np.array(list(map(len, side))) for side in sides]
    shared = np.array([len(a & b) for a, b in product(*sides)]).reshape(*map(len, sides))
    alike = 2 * shared / np.add.outer(*sizes)
    matched = alike[linear_sum_assignment(alike, maximize=True)].sum()
    sums = np.zeros((3, 2, 2))
    for side, (cells, size) in enumerate(zip((shared, shared.T), sizes, strict=True)):
        sums[0, side] = (cells - 1).clip(0).sum(), (size - 1).sum()
        sums[1, side] = ((cells**2).sum(1) / size).sum(), size.sum()
        sums[2, side] = matched, len(size)
    return sums


def main(kwdlc: str, split: Split = "test") -> Iterator[Row]:
    documents = KnpCorpus(kwdlc).splits(None)[split]
    readings = list(read_texts(CohesionAnalyzer.load(), map(raw_text, documents)))
    for threshold in (0.5, 0.6, 0.7):
        tally = Counter[str]()
        for gold, reading in zip(documents, readings, strict=True):
            tally += count_insertions(gold, reading, Restoring(threshold))
        yield {
            "--threshold": threshold,
            "Right": tally["right"] / tally["inserted"],
            "Restored": tally["restored"] / tally["omitted"],
            "With those that share one": tally["shared"] / tally["omitted"],
        }
    sums = np.sum(list(map(conll_sums, documents, readings)), 0)
    yield {"CoNLL F": hmean(sums[..., 0] / sums[..., 1], axis=1).mean()}


if __name__ == "__main__":
    report(main)
