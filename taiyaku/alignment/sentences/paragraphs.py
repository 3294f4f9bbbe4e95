"""Cutting a pair of paragraphs into pieces that translate each other, before any encoder reads it."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.sentences.votes import Runs, sentence_votes
from taiyaku.language.sentences import sentence_bounds

Piece = tuple[slice, slice]
"""Whole sentences of each side, as ranges of its words."""

_MOST_SENTENCES = 8
# These were chosen on KFTT's `dev` links.
_BONUS = (0.5, 4.0)
_LENGTH_WEIGHT = 0.1
_SHAPES = [(a, b) for a, b in product(range(1, _MOST_SENTENCES + 1), repeat=2)]
_MARGIN = 16
_WIDEST_MARGIN = 128
_HEIGHT = 48


def _scores(
    tile: tuple[range, range],
    spellings: list[np.ndarray],
    bounds: list[np.ndarray],
    ends: list[np.ndarray],
    limit: int,
) -> np.ndarray:
    """`ends` has the number of subwords before each cut of each side.

    A piece earns its votes, and pays for sides of unlike length, as in Gale and Church's method.
    Its first few votes count twice, which favours many pieces but not one of two unrelated
    sentences.
    """
    runs = Runs(tile, np.array(_SHAPES))
    ratio = (ends[1][-1] / ends[0][-1]) ** 0.5
    own = runs.within(
        sentence_votes(
            spellings, [side[reach] for side, reach in zip(bounds, runs.reach, strict=True)]
        )
    )
    sizes = runs.spans(0, ends[0]), runs.spans(1, ends[1])
    source = sizes[0] * ratio
    target = sizes[1] / ratio
    scores = (
        own + own.clip(*_BONUS) - _LENGTH_WEIGHT * (source - target) ** 2 / (source + target + 1)
    )
    return np.where(np.maximum(*sizes) <= limit, scores, -np.inf)


def _best_cuts(
    sides: Sequence[Sequence[str]], bounds: list[np.ndarray], ends: list[np.ndarray], limit: int
) -> np.ndarray | None:
    """The band first follows the sides' lengths.

    While the path strays far from its middle, it is made wider.
    """
    from taiyaku.alignment.sentences.search import Search, band_round

    spellings = [np.fromiter(map(spelling, side), np.int64) for side in sides]
    columns = np.searchsorted(ends[1] / ends[1][-1], ends[0] / ends[0][-1])
    guide = np.stack([np.arange(len(columns)), [*columns[:-1], len(ends[1]) - 1]], 1)
    margin = _MARGIN
    while True:
        search = Search(band_round(guide, margin, _HEIGHT), _SHAPES)
        cuts = search.best_path(
            _scores(tile, spellings, bounds, ends, limit) for tile in search.tiles
        )
        if cuts is None or len(search.tiles) == 1 or margin == _WIDEST_MARGIN:
            return cuts
        if np.abs(cuts[:, 1] - np.interp(cuts[:, 0], *guide.T)).max() < margin:
            return cuts
        guide = cuts
        margin = 2 * margin


def pieces_of(
    sides: Sequence[Sequence[str]], sizes: Sequence[Sequence[int]], limit: int
) -> list[Piece]:
    """The pieces in order, given each word's number of subwords. A side of a piece has up to eight
    sentences.

    A sentence without a translation joins a neighbour. A pair stays whole if no cuts keep every
    side of a piece within `limit` subwords.
    """
    bounds = [np.array(sentence_bounds(side)) for side in sides]
    ends = [np.cumsum([0, *own])[places] for own, places in zip(sizes, bounds, strict=True)]
    cuts = _best_cuts(sides, bounds, ends, limit) if min(map(len, bounds)) > 2 else None
    starts = [
        (int(bounds[0][i]), int(bounds[1][j]))
        for i, j in ([(0, 0), (-1, -1)] if cuts is None else cuts)
    ]
    return [(slice(i, next_i), slice(j, next_j)) for (i, j), (next_i, next_j) in pairwise(starts)]
