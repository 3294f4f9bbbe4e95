"""The sentence pairs of a document and its translation."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from taiyaku.alignment.sentences.evidence import (
    HEIGHT,
    PAIRS,
    SHAPES,
    Side,
    search_for,
    step_scores,
)
from taiyaku.alignment.sentences.layout import Layout, layout_scores, shared_clock, time_scores
from taiyaku.alignment.sentences.runs import runs_of
from taiyaku.alignment.sentences.splitting import Sentences

# Unrelated texts have some sentences alike, such as greetings, but those are short.
_LEAST_PAIRED_SHARE = 0.4
# This was chosen on the `dev` documents of the benchmark.
_CALIBRATION = 2


class Step(NamedTuple):
    """Sentences of each side, of which one may have none, and the `share` of paths that take it."""

    ja: range
    en: range
    share: float = 0

    @property
    def score(self) -> float:
        """The probability that a pair is right. A path that groups it otherwise often is too."""
        return 1 - (1 - self.share) ** _CALIBRATION

    @property
    def is_pair(self) -> bool:
        return bool(self.ja and self.en)


def _best_steps(sides: Sequence[Sentences], vectors: Sequence[np.ndarray]) -> list[Step]:
    ja, en = map(Side, sides, vectors)
    search = search_for(ja, en)
    scores = [step_scores(ja, en, tile) for tile in search.tiles]

    def after_adding(pair_scores: Callable) -> list[Step]:
        for tile, values in zip(search.tiles, scores, strict=True):
            values[..., : len(PAIRS)] += pair_scores(runs_of(tile, PAIRS))
        _, shares = search.probabilities(scores)
        steps = []
        for (i, j), (next_i, next_j) in pairwise(search.best_path(scores).tolist()):
            number, row = divmod(next_i, HEIGHT)
            column = search.tiles[number][1].index(next_j)
            share = shares[number].item(row, column, SHAPES.index((next_i - i, next_j - j)))
            steps.append(Step(range(i, next_i), range(j, next_j), min(share, 1)))
        return steps

    layouts = list(map(Layout, sides))
    steps = after_adding(partial(layout_scores, layouts))
    sure = [(step.ja[0], step.en[0]) for step in steps if step.is_pair and step.share > 0.9]
    seconds = shared_clock(layouts, sure)
    return after_adding(partial(time_scores, seconds)) if seconds else steps


def align_sentences(sides: Sequence[Sentences], vectors: Sequence[np.ndarray]) -> list[Step] | None:
    """The steps through both documents in order, or None if they do not translate each other."""
    if not all(side.texts for side in sides):
        return None
    steps = _best_steps(sides, vectors)
    pairs = [step for step in steps if step.is_pair]
    for n, side in enumerate(sides):
        paired = sum(pair.share * len(side.texts[i]) for pair in pairs for i in pair[:2][n])
        if paired >= _LEAST_PAIRED_SHARE * sum(map(len, side.texts)):
            return steps
    return None
