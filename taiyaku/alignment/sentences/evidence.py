"""What the sentences themselves say for each step: their vectors, their words and their lengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.sentences.search import Search, Tile, band_round
from taiyaku.alignment.sentences.votes import Runs, sentence_votes
from taiyaku.language.tokenizers import split_text
from taiyaku.shipped.linear import Features, LinearModel

MOST_SENTENCES = 4
PAIRS = [(a, b) for a, b in product(range(1, MOST_SENTENCES + 1), repeat=2)]
GAPS = [shape for size in (1, 4) for shape in ((size, 0), (0, size))]
"""Sentences that only one side has. A run of them costs less than as many apart."""
SHAPES = PAIRS + GAPS
_MARGIN = 8
_HEIGHT = 24
# In a short text, sentences are compared as if there were this many more, of the usual likeness.
_PRIOR_SENTENCES = 5
_USUAL_COSINE = 0.15
_USUAL_RATIO = 2.3
_PRIOR_CHARACTERS = 2000


@dataclass(frozen=True)
class Side:
    """M sentences.

    The rest are running sums `[M + 1]`, but for `spellings`, of which `words` has the bounds.
    """

    vectors: np.ndarray
    spellings: np.ndarray
    words: np.ndarray
    characters: np.ndarray
    questions: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[str], vectors: np.ndarray, japanese: bool) -> "Side":
        words = [list(map(spelling, split_text(text, japanese))) or [0] for text in sentences]
        # In Japanese, Latin letters are as dense as in English.
        lengths = [
            len(text) + japanese * (_USUAL_RATIO - 1) * sum(not c.isascii() for c in text)
            for text in sentences
        ]
        asks = [text.rstrip("」』\"”'’)） ").endswith(("?", "？", "か。")) for text in sentences]
        sums = (np.cumsum([0, *own]) for own in (list(map(len, words)), lengths, asks))
        return cls(vectors, np.array([word for own in words for word in own], np.int64), *sums)

    def runs(self, reach: slice) -> np.ndarray:
        """`[MOST_SENTENCES, C, D]`: the unit vectors of the 1, 2… sentences before each of the C
        cuts in `reach`.
        """
        own = (
            self.vectors[reach.start : reach.stop - 1]
            * np.diff(self.characters[reach])[:, None].astype(np.float32) ** 0.7
        )
        sums = np.pad(own.cumsum(0), ((1, 0), (0, 0)))
        cuts = np.arange(len(own) + 1)
        return _unit(
            np.stack(
                [sums - sums[np.maximum(cuts - size, 0)] for size in range(1, MOST_SENTENCES + 1)]
            )
        )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def _rough_path(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """That through texts of half the length, in which each two sentences are one, stretched (as in
    Vecalign).
    """
    sizes = np.array([len(source), len(target)])
    if sizes.min() <= _HEIGHT:
        return np.stack([0 * sizes, sizes])
    halves = [
        np.add.reduceat(own, np.arange(0, len(own), 2), dtype=np.float32)
        for own in (source, target)
    ]
    search = Search(band_round(_rough_path(*halves), _MARGIN, _HEIGHT), [(1, 1), (1, 0), (0, 1)])
    a, b = (np.pad(_unit(own - own.mean(0)), ((1, 0), (0, 0))) for own in halves)
    path = search.best_path(
        (a[rows] @ b[columns].T).clip(0)[..., None] ** 2 * [1, 0, 0]
        for rows, columns in search.tiles
    )
    assert path is not None
    return np.minimum(2 * path, sizes)


def search_for(sides: Sequence[Side]) -> Search:
    return Search(
        band_round(_rough_path(sides[0].vectors, sides[1].vectors), _MARGIN, _HEIGHT), SHAPES
    )


def _vector_features(sides: Sequence[Side], runs: Runs, size: np.ndarray) -> Features:
    source, target = (side.runs(reach) for side, reach in zip(sides, runs.reach, strict=True))
    cosines = (source[:, None] @ target[None].swapaxes(2, 3)).transpose(2, 3, 0, 1)
    (a, b) = np.array(PAIRS).T - 1
    (i, j) = (end - reach.start for end, reach in zip(runs.end, runs.reach, strict=True))
    own = cosines[i, j, a, b]
    prior = _PRIOR_SENTENCES * _USUAL_COSINE
    usual = [
        (cosines.sum(axis) + prior) / (cosines.shape[axis] + _PRIOR_SENTENCES) for axis in (1, 0)
    ]
    rivals = cosines.max((1, 3))[i, a], cosines.max((0, 2))[j, b]
    # Without its first or its last sentence on either side.
    shorter = [np.where(a > 0, cosines[np.maximum(i - n, 0), j, a - 1, b], -1) for n in (0, 1)]
    shorter += [np.where(b > 0, cosines[i, np.maximum(j - n, 0), a, b - 1], -1) for n in (0, 1)]
    gain = (own - np.max(shorter, 0)) * (a + b > 0)
    # Its first or its last sentence alone, against all of the other side.
    alone = [np.where(a > 0, cosines[np.maximum(i - n * a, 0), j, 0, b], 1) for n in (0, 1)]
    alone += [np.where(b > 0, cosines[i, np.maximum(j - n * b, 0), a, 0], 1) for n in (0, 1)]
    # A sentence that says again what its neighbour says matches the same translation, but is no
    # part of it.
    ends = zip((source[0], target[0]), (i, j), (a, b), strict=True)
    repeats = [
        (ones[cut] * ones[np.maximum(cut - more, 0)]).sum(-1) * (more > 0)
        for ones, cut, more in ends
    ]
    return {
        "repeats itself": (np.maximum(*repeats) - 0.5).clip(0) * (a != b) * 4,
        "low cosine": (0.5 - own).clip(0) * 4,
        "cosine of the weakest sentence": np.min(alone, 0) * (a + b > 0),
        "cosine": own,
        "cosine squared": own**2,
        "cosine by size": own * size,
        "usual cosine": usual[0][i, a, b] + usual[1][j, a, b],
        "short of the rivals": rivals[0] + rivals[1] - 2 * own,
        "gain from joining": gain.clip(0, 0.1) * 10,
        "loss from joining": gain.clip(-0.1, 0) * 10,
    }


def _word_features(sides: Sequence[Side], runs: Runs) -> Features:
    bounds = [side.words[reach] for side, reach in zip(sides, runs.reach, strict=True)]
    votes = sentence_votes([side.spellings for side in sides], bounds)
    own = runs.within(votes)
    words = sum(runs.spans(n, side.words) for n, side in enumerate(sides))
    weakest = []
    is_joined = np.array(PAIRS).sum(1) > 2
    for side in (0, 1):
        whole = runs.begin[side], runs.end[side]
        for first, last in (
            (whole[0], np.minimum(whole[0] + 1, whole[1])),
            (np.maximum(whole[1] - 1, whole[0]), whole[1]),
        ):
            weakest.append(runs.narrowed(side, first, last).within(votes))
    return {
        "votes": np.sign(own) * np.sqrt(np.abs(own)),
        "votes for each word": 10 * own / (words + 4),
        "votes for each word, if joined": 10 * own / (words + 4) * is_joined,
        "votes of the weakest sentence": np.min(weakest, 0).clip(-0.5, 2) * is_joined,
    }


def pair_features(sides: Sequence[Side], tile: Tile) -> Features:
    """Each broadcasts to `[I, J, len(PAIRS)]`."""
    runs = Runs(tile, np.array(PAIRS))
    (a, b) = np.array(PAIRS).T
    source, target = (runs.spans(n, side.characters) for n, side in enumerate(sides))
    # One text may lack a section, so its length says only a little of the translator's habit.
    ratio = np.clip(
        (sides[1].characters[-1] + _PRIOR_CHARACTERS)
        / (sides[0].characters[-1] + _PRIOR_CHARACTERS),
        0.8,
        1.25,
    )
    size = np.log((source + target + 10) / 100)
    unlike = np.abs(np.log((ratio * source + 8) / (target + 8)))
    asks = [runs.spans(n, side.questions) > 0 for n, side in enumerate(sides)]
    features = _vector_features(sides, runs, size) | _word_features(sides, runs)
    return features | {
        "votes by cosine": features["votes"] * features["cosine"],
        "size": size,
        "short": (-size).clip(0),
        "joined": a + b > 2,
        "unlike lengths": unlike,
        "unlike lengths squared": np.minimum(unlike**2, 3),
        "unlike lengths by size": unlike * size,
        "one is a question": asks[0] != asks[1],
        "both are questions": asks[0] & asks[1],
        "pair": np.ones(len(PAIRS)),
        "further Japanese sentences": a - 1,
        "further English sentences": b - 1,
        "several on both sides": np.minimum(a, b) - 1,
    }


GAP_FEATURES = {
    "lone sentence": np.array([1, 1, 0, 0]),
    "run of lone sentences": np.array([0, 0, 1, 1]),
}


def step_scores(sides: Sequence[Side], tile: Tile) -> np.ndarray:
    """`[I, J, len(SHAPES)]`."""
    model = LinearModel.shipped("sentence_pairs")
    scores = np.empty((*map(len, tile), len(SHAPES)), np.float32)
    scores[..., : len(PAIRS)] = model.part(lambda name: name not in GAP_FEATURES).logits(
        pair_features(sides, tile)
    )
    scores[..., len(PAIRS) :] = model.part(GAP_FEATURES.__contains__).logits(GAP_FEATURES)
    return scores
