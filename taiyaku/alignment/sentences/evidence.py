"""What the sentences themselves say for each step: their vectors, their words and their lengths."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.sentences.runs import Runs, Tile, runs_of, total_within
from taiyaku.alignment.sentences.search import Search
from taiyaku.alignment.sentences.splitting import Sentences
from taiyaku.alignment.sentences.votes import sentence_votes
from taiyaku.language.tokenizers import split_text
from taiyaku.shipped.linear import Features, LinearModel

_SIZES = range(1, 5)
PAIRS = [(a, b) for a, b in product(_SIZES, _SIZES)]
SHAPES = [*PAIRS, (1, 0), (0, 1), (4, 0), (0, 4)]
"""The last are sentences that only one side has. A run of them costs less than as many apart."""
GAP_FEATURES = {
    "lone sentence": np.array([1, 1, 0, 0]),
    "run of lone sentences": np.array([0, 0, 1, 1]),
}
HEIGHT = 24
_MARGIN = 8
# The sentences that each of the `PAIRS` has beyond its first, on each side.
_FURTHER = np.transpose(PAIRS) - 1
_JOINED = _FURTHER.any(0)
# In a short text, sentences are compared as if there were this many more, of the usual likeness.
_PRIOR_SENTENCES = 5
_USUAL_COSINE = 0.15
_USUAL_RATIO = 2.3
_PRIOR_CHARACTERS = 2000


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def _length(text: str, japanese: bool) -> float:
    """In English letters. In Japanese, Latin letters are as dense as in English."""
    return len(text) + japanese * (_USUAL_RATIO - 1) * sum(not c.isascii() for c in text)


class Side:
    """The `vectors` `[M, D]` of M sentences, with their words and arrays `[M]` about them."""

    def __init__(self, sentences: Sentences, vectors: np.ndarray) -> None:
        texts = sentences.texts
        japanese = sentences.japanese
        self.vectors = vectors
        self.words = [list(map(spelling, split_text(text, japanese))) or [0] for text in texts]
        self.word_counts = np.array(list(map(len, self.words)))
        self.lengths = np.array([_length(text, japanese) for text in texts])
        self.asks = np.array(
            [text.rstrip("」』\"”'’)） ").endswith(("?", "？", "か。")) for text in texts]
        )

    def run_vectors(self, reach: slice) -> np.ndarray:
        """`[4, C, D]`: the unit vectors of the 1 to 4 sentences before each cut in `reach`."""
        weighted = self.vectors[reach] * self.lengths[reach, None].astype(np.float32) ** 0.7
        sums = np.pad(weighted.cumsum(0), ((1, 0), (0, 0)))
        firsts = np.arange(len(sums)) - np.vstack(_SIZES)
        return _unit(sums - sums[firsts.clip(0)])


def _rough_path(*vectors: np.ndarray) -> np.ndarray:
    """As in Vecalign: the path through texts in which each two sentences are one, stretched."""
    sizes = np.array(list(map(len, vectors)))
    if sizes.min() <= HEIGHT:
        return np.stack([0 * sizes, sizes])
    halves = [np.add.reduceat(side, range(0, len(side), 2), dtype=np.float32) for side in vectors]
    search = Search(_rough_path(*halves), _MARGIN, HEIGHT, [(1, 1), (1, 0), (0, 1)])
    source, target = (np.pad(_unit(half - half.mean(0)), ((1, 0), (0, 0))) for half in halves)
    cosines = (source[rows] @ target[columns].T for rows, columns in search.tiles)
    path = search.best_path(tile.clip(0)[..., None] ** 2 * [1, 0, 0] for tile in cosines)
    return np.minimum(2 * path, sizes)


def search_for(ja: Side, en: Side) -> Search:
    return Search(_rough_path(ja.vectors, en.vectors), _MARGIN, HEIGHT, SHAPES)


def _comparisons(
    cosines: np.ndarray, singles: np.ndarray, runs: Sequence[Runs], further: np.ndarray
) -> list[np.ndarray]:
    """What a step's cosine is compared with, on the side that comes first in each argument.

    Args:
        cosines: `[C, C', 4, 4]`, by the two runs' last cuts and their further sentences.
        singles: `[C, D]`, the vector of the sentence before each cut.
    """
    i, j = (side.end for side in runs)
    a, b = further
    first = (i - a).clip(0)
    prior = _PRIOR_SENTENCES * _USUAL_COSINE
    usual = (cosines.sum(1)[i, a, b] + prior) / (cosines.shape[1] + _PRIOR_SENTENCES)
    rival = cosines.max((1, 3))[i, a]
    # Without its first or its last sentence.
    shorter = np.maximum(cosines[i, j, a - 1, b], cosines[i - 1, j, a - 1, b])
    # Its first or its last sentence alone, against all of the other side.
    alone = np.minimum(cosines[i, j, 0, b], cosines[first, j, 0, b])
    # A sentence that repeats its neighbour matches the same translation, but is no part of it.
    repeats = (singles[i] * singles[first]).sum(-1) * (a > 0)
    return [usual, rival, np.where(a, shorter, -1), np.where(a, alone, 1), repeats]


def _vector_features(ja: Side, en: Side, runs: list[Runs], size: np.ndarray) -> Features:
    source = ja.run_vectors(runs[0].reach)
    target = en.run_vectors(runs[1].reach)
    cosines = (source[:, None] @ target.swapaxes(1, 2)).transpose(2, 3, 0, 1)
    usual, rivals, shorter, alone, repeats = zip(
        _comparisons(cosines, source[0], runs, _FURTHER),
        _comparisons(cosines.transpose(1, 0, 3, 2), target[0], runs[::-1], _FURTHER[::-1]),
        strict=True,
    )
    a, b = _FURTHER
    cosine = cosines[runs[0].end, runs[1].end, a, b]
    gain = (cosine - np.maximum(*shorter)) * _JOINED * 10
    return {
        "repeats itself": (np.maximum(*repeats) - 0.5).clip(0) * (a != b) * 4,
        "low cosine": (0.5 - cosine).clip(0) * 4,
        "cosine of the weakest sentence": np.minimum(*alone) * _JOINED,
        "cosine": cosine,
        "cosine squared": cosine**2,
        "cosine by size": cosine * size,
        "usual cosine": sum(usual),
        "short of the rivals": sum(rivals) - 2 * cosine,
        "gain from joining": gain.clip(0, 1),
        "loss from joining": gain.clip(-1, 0),
    }


def _word_features(ja: Side, en: Side, source: Runs, target: Runs) -> Features:
    ties = sentence_votes(ja.words[source.reach], en.words[target.reach])
    votes = total_within(ties, source, target)
    for_each_word = 10 * votes / (source.total(ja.word_counts) + target.total(en.word_counts) + 4)
    # The first and the last sentence of each side, alone.
    alone = [
        total_within(ties, source._replace(end=source.begin + 1), target),
        total_within(ties, source._replace(begin=source.end - 1), target),
        total_within(ties, source, target._replace(end=target.begin + 1)),
        total_within(ties, source, target._replace(begin=target.end - 1)),
    ]
    return {
        "votes": np.sign(votes) * np.sqrt(abs(votes)),
        "votes for each word": for_each_word,
        "votes for each word, if joined": for_each_word * _JOINED,
        "votes of the weakest sentence": np.min(alone, 0).clip(-0.5, 2) * _JOINED,
    }


def pair_features(ja: Side, en: Side, tile: Tile) -> Features:
    """Each broadcasts to `[I, J, len(PAIRS)]`."""
    source, target = runs = runs_of(tile, PAIRS)
    ja_length = source.total(ja.lengths)
    en_length = target.total(en.lengths)
    # One text may lack a section, so its length says only a little of the translator's habit.
    ratio = (en.lengths.sum() + _PRIOR_CHARACTERS) / (ja.lengths.sum() + _PRIOR_CHARACTERS)
    size = np.log((ja_length + en_length + 10) / 100)
    expected_length = ratio.clip(0.8, 1.25) * ja_length
    unlike = abs(np.log((expected_length + 8) / (en_length + 8)))
    ja_asks = source.total(ja.asks) > 0
    en_asks = target.total(en.asks) > 0
    features = _vector_features(ja, en, runs, size) | _word_features(ja, en, *runs)
    return features | {
        "votes by cosine": features["votes"] * features["cosine"],
        "size": size,
        "short": (-size).clip(0),
        "joined": _JOINED,
        "unlike lengths": unlike,
        "unlike lengths squared": np.minimum(unlike**2, 3),
        "unlike lengths by size": unlike * size,
        "one is a question": ja_asks != en_asks,
        "both are questions": ja_asks & en_asks,
        "pair": np.ones(len(PAIRS)),
        "further Japanese sentences": _FURTHER[0],
        "further English sentences": _FURTHER[1],
        "several on both sides": _FURTHER.min(0),
    }


def step_scores(ja: Side, en: Side, tile: Tile) -> np.ndarray:
    """`[I, J, len(SHAPES)]`."""
    model = LinearModel.shipped("sentence_pairs")
    pair_model = model.part(lambda name: name not in GAP_FEATURES)
    scores = np.empty((*map(len, tile), len(SHAPES)), np.float32)
    scores[..., : len(PAIRS)] = pair_model.logits(pair_features(ja, en, tile))
    scores[..., len(PAIRS) :] = model.part(GAP_FEATURES.__contains__).logits(GAP_FEATURES)
    return scores
