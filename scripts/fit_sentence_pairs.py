"""Fit the weights of `align-documents`, as a conditional random field over paths."""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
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
from taiyaku.alignment.sentences.search import Tile
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.shipped.linear import LinearModel

DOCUMENTS = {
    "kyoto-wikipedia.tsv.xz": (60, 40),
    "ami/dev.json": (10, 150),
    "libreoffice-help.tsv.xz": (16, 30),
}
"""How many documents are drawn from each corpus, and the most rows of each."""
_DECAY = 0.05


def altered(rows: Rows, other: Rows, chance: random.Random, joining: float = 0.04) -> Rows:
    """Some sentences go, some are run together, and one or both sides may gain a section that the
    other lacks.
    """
    rows = thinned(rows, chance, chance.choice((0.02, 0.1, 0.1)))
    for n in reversed(range(1, len(rows))):
        (ja, en), (next_ja, next_en) = rows[n - 1 : n + 1]
        if (
            ja.endswith("。")
            and en.endswith(".")
            and next_ja
            and next_en
            and chance.random() < joining
        ):
            in_japanese = chance.random() < 0.5
            joined = (
                (f"{ja[:-1]}、{next_ja}", f"{en} {next_en}")
                if in_japanese
                else (ja + next_ja, f"{en[:-1]}; {next_en}")
            )
            rows[n - 1 : n + 1] = [joined]
    place = chance.randrange(len(rows))
    half = min(len(other) // 2, 15)
    section = [(ja, "") for ja, _ in other[:half]] * (chance.random() < 0.4)
    return (
        rows[:place]
        + section
        + [("", en) for _, en in other[-half:]] * (chance.random() < 0.4)
        + rows[place:]
    )


def training_documents() -> Iterator[MadeDocument]:
    chance = random.Random(0)
    for name, (count, most_rows) in DOCUMENTS.items():
        # The benchmark takes its documents from the second half of kyoto-wikipedia.
        every = list(documents_of(DATA / name, most_rows=most_rows))
        every = every[: len(every) // 2] if "kyoto" in name else every
        for rows in chance.sample(every, min(count, len(every))):
            yield MadeDocument.of(
                altered(rows, chance.choice([own for own in every if own is not rows]), chance)
            )
            # In a few sentences, a wrong partner has no better rival.
            for start in range(0, min(len(rows), 30) - 5, 10):
                if all(
                    map(
                        any,
                        zip(*(few := thinned(rows[start : start + 5], chance, 0.25)), strict=True),
                    )
                ):
                    yield MadeDocument.of(few)
    everyday = [
        (pair.ja, pair.en) for pair in ParallelCorpus(DATA / "tatoeba.tsv.xz") if not pair.problem
    ]
    for _ in range(150):
        rows = altered(
            chance.sample(everyday, chance.randint(4, 9)), chance.sample(everyday, 2), chance, 0.2
        )
        yield MadeDocument.of(rows)


def true_steps(document: MadeDocument, tile: Tile) -> np.ndarray:
    """Scores of 0 for the steps of any true path, and a large cost for the others."""
    paired = frozenset.intersection(*(frozenset().union(*own) for own in document.origins))
    scores = np.full((*map(len, tile), len(SHAPES)), -30, np.float32)
    before = [
        [[frozenset().union(*own[max(cut - size, 0) : cut]) for size in range(5)] for cut in cuts]
        for own, cuts in zip(document.origins, tile, strict=True)
    ]
    for i, j, step in np.ndindex(scores.shape):
        ja = before[0][i][SHAPES[step][0]]
        en = before[1][j][SHAPES[step][1]]
        if ja == en if step < len(PAIRS) else not (ja | en) & paired:
            # A true path is cut wherever it can be.
            scores[i, j, step] = -3 * (min(SHAPES[step]) - 1) * (step < len(PAIRS))
    return scores


def fit(documents: Sequence[MadeDocument], vectors: Sequence[Sequence[np.ndarray]]) -> LinearModel:
    examples = []
    names = list[str]()
    for document, own in zip(documents, vectors, strict=True):
        sides = [Side.of(side.texts, own[n], not n) for n, side in enumerate(document.sides)]
        search = search_for(sides)
        tables = []
        for tile in search.tiles:
            features = pair_features(sides, tile)
            names = [*features, *GAP_FEATURES]
            tables.append(np.zeros((*map(len, tile), len(SHAPES), len(names)), np.float32))
            for n, values in enumerate(features.values()):
                tables[-1][:, :, : len(PAIRS), n] = values
            tables[-1][:, :, len(PAIRS) :, len(features) :] = np.array(
                list(GAP_FEATURES.values())
            ).T
        examples.append((search, tables, [true_steps(document, tile) for tile in search.tiles]))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = _DECAY * weights @ weights
        gradient = 2 * _DECAY * weights
        for search, tables, truths in examples:
            scores = [table @ weights.astype(np.float32) for table in tables]
            every, taken = search.probabilities(scores)
            true, wanted = search.probabilities(list(map(np.add, scores, truths)))
            total += every - true
            gradient += sum(
                np.tensordot(a - b, table, 3)
                for a, b, table in zip(taken, wanted, tables, strict=True)
            )
        return total, gradient

    result = minimize(
        loss,
        np.zeros(len(names)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 80, "maxcor": 40},
    )
    return LinearModel(dict(zip(names, result.x, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    documents = list(training_documents())
    encode = SentenceEncoder(torch.device("cpu"))
    fit(
        documents, [[encode(side.texts) for side in document.sides] for document in documents]
    ).save(output)


if __name__ == "__main__":
    main()
