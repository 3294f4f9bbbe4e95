"""Cutting a pair of paragraphs into pieces that translate each other, before they are encoded."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.sentences.runs import Tile, runs_of, total_within
from taiyaku.alignment.sentences.votes import Spellings, sentence_votes
from taiyaku.language.sentences import sentence_bounds

_MOST_SENTENCES = 8
_SHAPES = np.array(list(product(range(1, _MOST_SENTENCES + 1), repeat=2)))
# These were chosen on KFTT's `dev` links.
_BONUS = (0.5, 4.0)
_LENGTH_WEIGHT = 0.1
_MARGINS = 16, 32, 64, 128
_HEIGHT = 48


def _best_cuts(words: list[Spellings], lengths: list[np.ndarray], limit: int) -> np.ndarray:
    """`[K, 2]`, given each sentence's number of subwords.

    The band first follows the sides' lengths. While the path strays from its middle, it is widened.
    """
    from taiyaku.alignment.sentences.search import Search

    source_ends, target_ends = (np.append(0, side).cumsum() for side in lengths)
    ratio = (target_ends[-1] / source_ends[-1]) ** 0.5

    def scores(tile: Tile) -> np.ndarray:
        """A piece earns its votes, and pays for sides of unlike length, as in Gale and Church.

        Its first few votes count twice, which favours many pieces but not an unrelated one.
        """
        source, target = runs_of(tile, _SHAPES)
        ties = sentence_votes(words[0][source.reach], words[1][target.reach])
        votes = total_within(ties, source, target)
        m = source.total(lengths[0])
        n = target.total(lengths[1])
        unlike = (m * ratio - n / ratio) ** 2 / (m * ratio + n / ratio + 1)
        earned = votes + votes.clip(*_BONUS) - _LENGTH_WEIGHT * unlike
        return np.where(np.maximum(m, n) <= limit, earned, -np.inf)

    columns = np.searchsorted(target_ends / target_ends[-1], source_ends / source_ends[-1])
    columns[-1] = len(words[1])
    cuts = np.array(list(enumerate(columns)))
    for margin in _MARGINS:
        guide = cuts
        search = Search(guide, margin, _HEIGHT, _SHAPES)
        cuts = search.best_path(map(scores, search.tiles))
        strays = cuts[:, 1] - np.interp(cuts[:, 0], *guide.T)
        if len(search.tiles) == 1 or abs(strays).max() < margin:
            break
    return cuts


def pieces_of(
    sides: Sequence[Sequence[str]], sizes: Sequence[Sequence[int]], limit: int
) -> list[tuple[slice, slice]]:
    """The words of each piece in order, given each word's number of subwords.

    A side of a piece has up to eight sentences. A sentence without a translation joins a neighbour.
    A pair stays whole if no cuts keep every side of a piece within `limit` subwords.
    """
    source, target = bounds = list(map(sentence_bounds, sides))
    cuts = [[0, 0], [-1, -1]]
    if min(map(len, bounds)) > 2:
        words: list[Spellings] = [
            [list(map(spelling, side[start:end])) for start, end in pairwise(places)]
            for side, places in zip(sides, bounds, strict=True)
        ]
        lengths = list(map(np.add.reduceat, sizes, (source[:-1], target[:-1])))
        cuts = _best_cuts(words, lengths, limit).tolist()
    return [
        (slice(source[i], source[next_i]), slice(target[j], target[next_j]))
        for (i, j), (next_i, next_j) in pairwise(cuts)
    ]
