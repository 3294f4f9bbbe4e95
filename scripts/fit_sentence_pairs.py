"""Fit the weights of `align-documents`, as a conditional random field over paths."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from jsonargparse import auto_cli
from scipy.optimize import minimize

from scripts.corpora import DATA
from scripts.made_documents import MadeDocument, Rows, documents_of, thinned
from taiyaku.alignment.sentences.evidence import (
    GAP_FEATURES,
    PAIRS,
    SHAPES,
    Side,
    pair_features,
    search_for,
)
from taiyaku.alignment.sentences.runs import Tile
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.shipped.linear import Features, LinearModel

DOCUMENTS = {
    "kyoto-wikipedia.tsv.xz": (60, 40),
    "ami/dev.json": (10, 150),
    "libreoffice-help.tsv.xz": (16, 30),
}
"""How many documents are drawn from each corpus, and the most rows of each."""
_DECAY = 0.05


def altered(rows: Rows, other: Rows, chance: random.Random, joining: float = 0.04) -> Rows:
    """Some sentences go, some are run together, and a side may gain a section of the `other`."""
    rows = thinned(rows, chance, chance.choice((0.02, 0.1, 0.1)))
    for n in reversed(range(len(rows) - 1)):
        (ja, en), (next_ja, next_en) = rows[n : n + 2]
        can_join = ja.endswith("。") and en.endswith(".") and next_ja and next_en
        if can_join and chance.random() < joining:
            del rows[n]
            if chance.random() < 0.5:
                rows[n] = f"{ja[:-1]}、{next_ja}", f"{en} {next_en}"
            else:
                rows[n] = ja + next_ja, f"{en[:-1]}; {next_en}"
    place = chance.randrange(len(rows))
    half = min(len(other) // 2, 15)
    section = []
    if chance.random() < 0.4:
        section += [(ja, "") for ja, _ in other[:half]]
    if chance.random() < 0.4:
        section += [("", en) for _, en in other[-half:]]
    rows[place:place] = section
    return rows


def training_documents() -> Iterator[Rows]:
    chance = random.Random(0)
    for name, (count, most_rows) in DOCUMENTS.items():
        documents = list(documents_of(DATA / name, most_rows=most_rows))
        if "kyoto" in name:
            # The benchmark takes its documents from the second half.
            del documents[len(documents) // 2 :]
        for rows in chance.sample(documents, min(count, len(documents))):
            other = chance.choice([one for one in documents if one is not rows])
            yield altered(rows, other, chance)
            # In a few sentences, a wrong partner has no better rival.
            for start in range(0, min(len(rows), 30) - 5, 10):
                few = thinned(rows[start : start + 5], chance, 0.25)
                if all(map(any, zip(*few, strict=True))):
                    yield few
    tatoeba = ParallelCorpus(DATA / "tatoeba.tsv.xz")
    everyday = [(pair.ja, pair.en) for pair in tatoeba if not pair.problem]
    for _ in range(150):
        rows = chance.sample(everyday, chance.randint(4, 9))
        yield altered(rows, chance.sample(everyday, 2), chance, 0.2)


def true_steps(document: MadeDocument, tile: Tile) -> np.ndarray:
    """Scores `[I, J, T]` of 0 for the steps of any true path, and a large cost for the others."""
    paired = document.true_pairs()
    scores = np.full((*map(len, tile), len(SHAPES)), -30, np.float32)
    for step, (a, b) in enumerate(SHAPES):
        ja = [document.origins_of(0, range(i - a, i)) for i in tile[0]]
        en = [document.origins_of(1, range(j - b, j)) for j in tile[1]]
        if a and b:
            # A true path is cut wherever it can be.
            scores[np.equal.outer(ja, en), step] = -3 * (min(a, b) - 1)
        else:
            scores[np.outer([*map(paired.isdisjoint, ja)], [*map(paired.isdisjoint, en)]), step] = 0
    return scores


def feature_table(features: Features) -> np.ndarray:
    """`[I, J, T, F]`: the `features` of pairs, and then those of gaps."""
    pairs = np.stack(np.broadcast_arrays(*features.values()), -1, dtype=np.float32)
    gaps = np.transpose([*GAP_FEATURES.values()])
    table = np.pad(pairs, [(0, size) for size in (0, 0, *gaps.shape)])
    table[..., len(PAIRS) :, len(features) :] = gaps
    return table


def fit(documents: Iterable[MadeDocument], encode: SentenceEncoder) -> LinearModel:
    examples = []
    for document in documents:
        ja, en = (Side(side, encode(side.texts)) for side in document.sides)
        search = search_for(ja, en)
        features = [pair_features(ja, en, tile) for tile in search.tiles]
        truths = [true_steps(document, tile) for tile in search.tiles]
        examples.append((search, list(map(feature_table, features)), truths))
    names = [*features[0], *GAP_FEATURES]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = _DECAY * weights @ weights
        gradient = 2 * _DECAY * weights
        for search, tables, truths in examples:
            scores = [table @ weights.astype(np.float32) for table in tables]
            every, taken = search.probabilities(scores)
            true, wanted = search.probabilities(list(map(np.add, scores, truths)))
            total += every - true
            for excess, table in zip(map(np.subtract, taken, wanted), tables, strict=True):
                gradient += np.tensordot(excess, table, 3)
        return total, gradient

    options = {"maxiter": 80, "maxcor": 40}
    result = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options=options)
    return LinearModel(dict(zip(names, result.x, strict=True)))


def main(output: Path) -> None:
    """Fit the weights of `align-documents`, and write them to `output`."""
    documents = map(MadeDocument.of, training_documents())
    fit(documents, SentenceEncoder(torch.device("cpu"))).save(output)


if __name__ == "__main__":
    auto_cli(main)
