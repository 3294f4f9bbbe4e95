"""Each phrase's exact best paraphrases, without building all pairs.

A phrase's score for another is p(e2|e1) = Σ_f p(e2|f) p(f|e1), multiplied over the phrase tables.
This is Fagin's threshold algorithm. Each pivot's phrases are read best first, to a depth that grows
until no phrase still unseen could reach the top k; only those that still can are then scored in
full. Ties go to the lower number, so reading also stops when no unseen phrase could win a tie.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# Scores are ranked as float32, so that rounding in a sum cannot reorder a tie. Bounds allow for it.
_SLACK = 1 - 1e-6
# Two float64 sums of the same terms in another order differ by less than this share.
_ROUNDING = 1e-12
_compiled = njit(cache=True, nogil=True)


class PivotTables(NamedTuple):
    """T phrase tables of P phrases, as two sets of lists. Each table has pivots of its own.

    Attributes:
        starts: Phrase e has the entries from `starts[e]` to `starts[e + 1]` of the next four.
        pivots: Its pivots f, in ascending order.
        tables: The table of each.
        forward: p(f|e).
        backward: p(e|f).
        rank_starts: Likewise, where each pivot's entries start in the next two.
        ranked: Its phrases e, the likeliest first, and equal ones in ascending order.
        ranked_backward: p(e|f).
        sums: `[T, P]`, one thread's partial sums. They are zero between searches.
        is_seen: `[P]`, whether the thread's search has met each phrase.
    """

    starts: np.ndarray
    pivots: np.ndarray
    tables: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    rank_starts: np.ndarray
    ranked: np.ndarray
    ranked_backward: np.ndarray
    sums: np.ndarray
    is_seen: np.ndarray


@_compiled
def shared_entries(pairs: np.ndarray, starts: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The ids that two sorted lists share, for `pairs` `[R, 2]` of lists.

    The result is `[M, 3]`: the pair's row, and the id's entry in each of its lists. An id that a
    list repeats gives a row for each of its entries.
    """
    shared = [(0, 0, 0)]  # Numba takes a list's type from its first member.
    for row, (first, second) in enumerate(pairs):
        a, a_end = starts[first : first + 2]
        b, b_end = starts[second : second + 2]
        # A list that is much the longer is searched, and not read.
        while a < a_end and b < b_end:
            if ids[a] < ids[b]:
                a += 1 if a_end - a < 8 * (b_end - b) else np.searchsorted(ids[a:a_end], ids[b])
            elif ids[b] < ids[a]:
                b += 1 if b_end - b < 8 * (a_end - a) else np.searchsorted(ids[b:b_end], ids[a])
            else:
                same = b
                while same < b_end and ids[same] == ids[a]:
                    shared.append((row, a, same))
                    same += 1
                a += 1
    return np.array(shared)[1:]


@_compiled
def paraphrase_probabilities(data: PivotTables, pairs: np.ndarray) -> np.ndarray:
    """`[R]`: the product over the tables of Σ_f p(f|e1) p(e2|f), for `pairs` `[R, 2]` of e1, e2."""
    sums = np.zeros((len(data.sums), len(pairs)))
    for row, a, b in shared_entries(pairs, data.starts, data.pivots):
        sums[data.tables[a], row] += data.forward[a] * data.backward[b]
    return _products(sums, np.arange(len(pairs)), np.zeros(len(sums))).astype(np.float32)


@_compiled
def _products(sums: np.ndarray, columns: np.ndarray, added: np.ndarray) -> np.ndarray:
    """For these `columns` of `sums` `[T, N]`, the product over the tables, with `added` `[T]`."""
    products = np.ones(len(columns))
    for table, extra in enumerate(added):
        for n, column in enumerate(columns):
            products[n] *= sums[table, column] + extra
    return products


@_compiled
def _best(scores: np.ndarray, phrases: np.ndarray, top: int) -> np.ndarray:
    """The indices of the `top` highest `scores`, best first. Ties go to the lower of `phrases`."""
    best = np.empty(top + 1, np.int64)
    for n, score in enumerate(scores):
        place = min(n, top)
        while place and (score, phrases[best[place - 1]]) > (scores[best[place - 1]], phrases[n]):
            best[place] = best[place - 1]
            place -= 1
        best[place] = n
    return best[: min(top, len(scores))]


@_compiled
def _read(data: PivotTables, seen: list[int], done: int, depth: int) -> np.ndarray:
    """Add ranks `done` to `depth` of the pivots of `seen[0]` to the sums. Give the others seen."""
    phrase = seen[0]
    data.is_seen[phrase] = True
    for entry in range(data.starts[phrase], data.starts[phrase + 1]):
        start, end = data.rank_starts[data.pivots[entry] :][:2]
        for rank in range(start + done, min(start + depth, end)):
            other = data.ranked[rank]
            data.sums[data.tables[entry], other] += data.forward[entry] * data.ranked_backward[rank]
            if not data.is_seen[other]:
                data.is_seen[other] = True
                seen.append(other)
    return np.array(seen)[1:]


@_compiled
def _bounds(data: PivotTables, phrase: int, depth: int, highest: int) -> np.ndarray:
    """`[T]`: the most that the ranks from `depth` on add for a phrase numbered up to `highest`."""
    bounds = np.zeros(len(data.sums))
    for entry in range(data.starts[phrase], data.starts[phrase + 1]):
        start, end = data.rank_starts[data.pivots[entry] :][:2]
        unread = data.ranked_backward[start + depth : end]
        if len(unread) and data.ranked[start + depth] > highest:
            # So are the numbers of all that tie with it.
            unread = unread[len(unread) - np.searchsorted(unread[::-1], unread[0]) :]
        if len(unread):
            bounds[data.tables[entry]] += data.forward[entry] * unread[0]
    return bounds


@_compiled
def _contenders(data: PivotTables, phrase: int, top: int) -> np.ndarray:
    """The phrases that could be among the `top` best."""
    seen = [phrase]
    done = 0
    depth = 4 * top
    while True:
        others = _read(data, seen, done, depth)
        bounds = _bounds(data, phrase, depth, len(data.is_seen))
        lowest = _products(data.sums, others, np.zeros_like(bounds))
        last = 0.0
        if len(others) >= top:
            leaders = _best(lowest, others, top)
            last = lowest[leaders[-1]]
        unseen = bounds.prod()
        if unseen == 0 or unseen < last * _SLACK:
            break
        if last and np.float32(unseen * (1 + _ROUNDING)) <= np.float32(last * (1 - _ROUNDING)):
            last_tied = max([others[n] for n in leaders if lowest[n] * _SLACK <= last])
            if _bounds(data, phrase, depth, last_tied).prod() < last * _SLACK:
                break
        done = depth
        depth *= 4
    highest = _products(data.sums, others, bounds)
    for other in seen:
        data.sums[:, other] = 0
        data.is_seen[other] = False
    return others[(highest >= last * _SLACK) & (highest > 0)]


@_compiled
def best_pairs(data: PivotTables, phrases: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """`[R, 2]`: each of `phrases` with as many paraphrases as `tops` says, best first."""
    best = [(0, 0)]
    for n, phrase in enumerate(phrases):
        others = _contenders(data, phrase, tops[n])
        pairs = np.full((len(others), 2), phrase)
        pairs[:, 1] = others
        scores = paraphrase_probabilities(data, pairs)
        best += [(phrase, others[row]) for row in _best(scores, others, tops[n]) if scores[row]]
    return np.array(best)[1:]


@_compiled
def count_pairs(data: PivotTables, phrases: np.ndarray) -> int:
    """How many pairs with a score the `phrases` have. It visits every one, but keeps none."""
    return sum([len(_contenders(data, phrase, len(data.is_seen))) for phrase in phrases])
