"""The sentence pairs of a document and its translation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from taiyaku.alignment.sentences.evidence import PAIRS, SHAPES, Side, search_for, step_scores
from taiyaku.alignment.sentences.layout import Sentences, layout_scores, shared_clock, time_scores
from taiyaku.alignment.sentences.search import Search

# Unrelated texts have some sentences alike, such as greetings, but little of their length is in
# those.
_LEAST_PAIRED_SHARE = 0.4
# This was chosen on the `dev` documents of the benchmark.
_CALIBRATION = 2


class Step(NamedTuple):
    """Sentences of each side, of which one may have none.

    `share` is that of all paths which take this very step.
    """

    ja: range
    en: range
    share: float

    @property
    def score(self) -> float:
        """The probability that a pair is right.

        A path that groups its sentences another way often is right too.
        """
        return 1 - (1 - self.share) ** _CALIBRATION

    @property
    def is_pair(self) -> bool:
        return bool(self.ja and self.en)


def _steps(search: Search, scores: list[np.ndarray]) -> list[Step]:
    path = search.best_path(scores)
    (_, probabilities) = search.probabilities(scores)
    assert path is not None
    height = len(search.tiles[0][0])
    steps = []
    for (i, j), (next_i, next_j) in pairwise(path.tolist()):
        number = next_i // height
        shape = SHAPES.index((next_i - i, next_j - j))
        score = probabilities[number][
            next_i % height, next_j - search.tiles[number][1].start, shape
        ]
        steps.append(Step(range(i, next_i), range(j, next_j), min(float(score), 1)))
    return steps


def paired_share(sides: Sequence[Sentences], steps: Sequence[Step]) -> float:
    """The share of its characters that is in pairs, weighed by their shares, on the side where that
    is highest.
    """
    lengths = [np.array(list(map(len, side.texts))) for side in sides]
    pairs = [step for step in steps if step.is_pair]
    return max(
        sum(step.share * own[step.en if n else step.ja].sum() for step in pairs) / own.sum()
        for n, own in enumerate(lengths)
    )


def best_steps(sides: Sequence[Sentences], vectors: Sequence[np.ndarray]) -> list[Step]:
    read = [
        Side.of(side.texts, own, japanese=not n)
        for n, (side, own) in enumerate(zip(sides, vectors, strict=True))
    ]
    search = search_for(read)
    scores = [step_scores(read, tile) for tile in search.tiles]
    for tile, own in zip(search.tiles, scores, strict=True):
        own[..., : len(PAIRS)] += layout_scores(sides, tile)
    steps = _steps(search, scores)
    sure = np.array(
        [(step.ja[0], step.en[0]) for step in steps if step.is_pair and step.share > 0.9], int
    )
    if sides[0].seconds is not None and (seconds := shared_clock(sides, sure.reshape(-1, 2))):
        for tile, own in zip(search.tiles, scores, strict=True):
            own[..., : len(PAIRS)] += time_scores(seconds, tile)
        steps = _steps(search, scores)
    return steps


def align_sentences(sides: Sequence[Sentences], vectors: Sequence[np.ndarray]) -> list[Step] | None:
    """The steps through both documents in order, or None if they are not translations of each
    other.
    """
    steps = best_steps(sides, vectors) if all(side.texts for side in sides) else []
    return steps if steps and paired_share(sides, steps) >= _LEAST_PAIRED_SHARE else None
