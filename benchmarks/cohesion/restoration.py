"""What `analyze --format restored` puts back in the raw text of a KWDLC split, and how good its
chains are.

An insertion is right if the corpus gives its predicate that argument. CoNLL F is the mean of MUC,
B-cubed and CEAF-e over chains of two mentions or more, in which a mention is a gold base phrase.
"""

import argparse
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.cohesion.segmentation import gold_places
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.reading import Reading
from taiyaku.cohesion.restoration import Restoring, insertions
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of, scored_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import COREFERENCE, SOMEONE, Document

Chains = list[set[int]]
_SHARES = ("right", "inserted"), ("restored", "omitted"), ("shared", "omitted")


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
    for one in insertions(reading, restoring):
        key = (place[one.predicate], one.case)
        referent = place[one.referent] if one.referent >= 0 else one.referent
        is_right = key in gold.relations and referent in gold.relations[key].accepted
        tally.update({"inserted": 1, "right": is_right, "restored": is_right and key in omitted})
        shared |= {
            (index, case)
            for index, case in omitted
            if case == one.case
            and index >= key[0]
            and gold.phrases[index].sentence == gold.phrases[key[0]].sentence
            if referent in gold.relations[index, case].accepted
        }
    tally.update({"omitted": len(omitted), "shared": len(shared)})
    return tally


def gold_chains(gold: Document) -> Chains:
    chains: Chains = []
    for (index, relation), answer in gold.relations.items():
        if relation == COREFERENCE:
            own = {index, *(referent for referent in answer.accepted if referent != SOMEONE)}
            chains = [
                *(chain for chain in chains if not chain & own),
                own.union(*(c for c in chains if c & own)),
            ]
    return [{mention for mention in chain if mention >= 0} for chain in chains]


def conll_f(documents: Sequence[tuple[Chains, Chains]]) -> float:
    """For each document's gold and predicted chains."""
    sums = np.zeros((3, 2, 2))
    for sides in documents:
        sides = tuple([chain for chain in side if len(chain) > 1] for side in sides)
        shared = np.array([len(a & b) for a in sides[0] for b in sides[1]]).reshape(
            len(sides[0]), len(sides[1])
        )
        sizes = [np.array(list(map(len, side))) for side in sides]
        alike = 2 * shared / np.add.outer(*sizes)
        for n, (cells, own) in enumerate(zip((shared, shared.T), sizes, strict=True)):
            sums[0, n] += (cells - 1).clip(0).sum(), (own - 1).sum()
            sums[1, n] += ((cells**2).sum(1) / own).sum(), own.sum()
            sums[2, n] += alike[linear_sum_assignment(alike, maximize=True)].sum(), len(own)
    recall, precision = (sums[..., 0] / sums[..., 1]).T
    return float(np.mean(2 * recall * precision / (recall + precision)))


def report(
    documents: Sequence[Document], readings: Sequence[Reading], thresholds: Sequence[float]
) -> None:
    pairs = list(zip(documents, readings, strict=True))
    for threshold in thresholds:
        tally = sum(
            (count_insertions(*pair, Restoring(threshold)) for pair in pairs), Counter[str]()
        )
        right, own, shared = (tally[a] / tally[b] for a, b in _SHARES)
        print(
            f"At {threshold}: {right:.1%} right; {own:.1%} of omitted subjects and objects restored",
            end="",
        )
        print(f", or {shared:.1%} with the later predicates of a sentence that share an insertion")
    chains = []
    for gold, reading in pairs:
        place = gold_places(gold, reading.segmented)
        chains.append(
            (
                gold_chains(gold),
                [{place[index] for index in chain} for chain in reading.chains.values()],
            )
        )
    print(f"CoNLL F {conll_f(chains):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kwdlc")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[Restoring.threshold])
    given = parser.parse_args()
    documents = list(KnpCorpus(given.kwdlc).splits(None)[given.split])
    texts = ("".join(phrase.text for phrase in one.phrases) for one in documents)
    report(documents, list(read_texts(CohesionAnalyzer.load(), texts)), given.thresholds)


if __name__ == "__main__":
    main()
