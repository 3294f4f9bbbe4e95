"""Each phrase's exact best paraphrases, without building all pairs.

A phrase's score for another is p(e2|e1) = Σ_f p(e2|f) p(f|e1), multiplied over the phrase tables.
This is Fagin's threshold algorithm. Each pivot's phrases are read best first, to a depth that grows
until no phrase still unseen could reach the top k; only those that still can are then scored in
full. Ties go to the lower number, so reading also stops when no unseen phrase could win a tie.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

PIVOTS_SHOWN = 3
# Scores are ranked as float32, so that rounding in a sum cannot reorder a tie. Bounds allow for
# that.
_SLACK = 1 - 1e-6
# Two float64 sums of the same terms in another order differ by less than this share.
_ROUNDING = 1e-12


class Lists(NamedTuple):
    """List n has `ids` and `probabilities` from `starts[n]` to `starts[n + 1]`."""

    starts: np.ndarray
    ids: np.ndarray
    probabilities: np.ndarray


class PivotTables(NamedTuple):
    """One or more phrase tables. With P phrases and F pivots, table t has lists from t × P and t ×
    F.

    Attributes:
        pivots: For each phrase, p(f|e) in order of pivot.
        backward: p(e|f) beside each entry of `pivots`.
        phrases: For each pivot, p(e|f), highest first, and equal ones in order of phrase.
    """

    pivots: Lists
    backward: np.ndarray
    phrases: Lists
    tables: int
    phrase_count: int
    pivot_count: int


class Scratch(NamedTuple):
    """A thread's working arrays, which are zero between phrases: `[P, tables]`, `[P]` and `[P]`."""

    partial: np.ndarray
    is_seen: np.ndarray
    seen: np.ndarray

    @classmethod
    def of(cls, data: PivotTables) -> "Scratch":
        size = data.phrase_count
        return cls(np.zeros((size, data.tables)), np.zeros(size, bool), np.empty(size, np.int32))


@njit(cache=True, nogil=True)
def _read_deeper(
    data: PivotTables,
    phrase: int,
    done: int,
    depth: int,
    scratch: Scratch,
    count: int,
    bounds: np.ndarray,
) -> int:
    """Add ranks `done` to `depth` of each pivot to the partial sums; `bounds` is the most that the
    rest adds.
    """
    for table in range(data.tables):
        bounds[table], own = 0, table * data.phrase_count + phrase
        for entry in range(data.pivots.starts[own], data.pivots.starts[own + 1]):
            weight = data.pivots.probabilities[entry]
            pivot = table * data.pivot_count + data.pivots.ids[entry]
            start = data.phrases.starts[pivot]
            end = data.phrases.starts[pivot + 1]
            for rank in range(start + done, min(start + depth, end)):
                other = data.phrases.ids[rank]
                scratch.partial[other, table] += weight * data.phrases.probabilities[rank]
                if not scratch.is_seen[other] and other != phrase:
                    scratch.is_seen[other], scratch.seen[count] = True, other
                    count += 1
            if start + depth < end:
                bounds[table] += weight * data.phrases.probabilities[start + depth]
    return count


@njit(cache=True, nogil=True)
def _products(scratch: Scratch, count: int, added: np.ndarray) -> np.ndarray:
    products = np.ones(count)
    for index in range(count):
        for table in range(len(added)):
            products[index] *= scratch.partial[scratch.seen[index], table] + added[table]
    return products


@njit(cache=True, nogil=True)
def _ranked(scores: np.ndarray, phrases: np.ndarray, top: int) -> np.ndarray:
    """The indices of the `top` highest positive `scores`, best first.

    Ties go to the lower of `phrases`.
    """
    best = np.empty(min(top, len(scores)) + 1, np.int64)
    size = 0
    for index in range(len(scores)):
        place = size
        while place and (scores[index], -phrases[index]) > (
            scores[best[place - 1]],
            -phrases[best[place - 1]],
        ):
            best[place] = best[place - 1]
            place -= 1
        best[place] = index
        size += size < top and scores[index] > 0
    return best[:size]


@njit(cache=True, nogil=True)
def _forget(scratch: Scratch, phrase: int, count: int) -> None:
    scratch.partial[phrase] = 0
    for other in scratch.seen[:count]:
        scratch.partial[other] = 0
        scratch.is_seen[other] = False


@njit(cache=True, nogil=True)
def _terms(
    data: PivotTables, table: int, phrase: int, other: int, pivots: np.ndarray, terms: np.ndarray
) -> int:
    """Fill in the pivots that two phrases share and p(e2|f) p(f|e1) for each; give how many they
    are.
    """
    starts = data.pivots.starts
    ids = data.pivots.ids
    base = table * data.phrase_count
    a = starts[base + phrase]
    a_end = starts[base + phrase + 1]
    b = starts[base + other]
    b_end = starts[base + other + 1]
    count = 0
    while a < a_end and b < b_end:
        if ids[a] < ids[b]:
            a += 1 if a_end - a < 8 * (b_end - b) else np.searchsorted(ids[a:a_end], ids[b])
        elif ids[b] < ids[a]:
            b += 1 if b_end - b < 8 * (a_end - a) else np.searchsorted(ids[b:b_end], ids[a])
        else:
            pivots[count] = ids[a]
            terms[count] = data.pivots.probabilities[a] * data.backward[b]
            a = a + 1
            b = b + 1
            count = count + 1
    return count


@njit(cache=True, nogil=True)
def _first_below(descending: np.ndarray, start: int, end: int) -> int:
    """The first place in `start:end` that holds less than `start` does, or `end`."""
    value = descending[start]
    while start < end:
        middle = (start + end) // 2
        start, end = (start, middle) if descending[middle] < value else (middle + 1, end)
    return start


@njit(cache=True, nogil=True)
def _bound_below(data: PivotTables, phrase: int, depth: int, number: int) -> float:
    """The most that an unseen phrase can score if it is numbered below `number`."""
    product = 1.0
    for table in range(data.tables):
        bound = 0.0
        own = table * data.phrase_count + phrase
        for entry in range(data.pivots.starts[own], data.pivots.starts[own + 1]):
            pivot = table * data.pivot_count + data.pivots.ids[entry]
            rank = data.phrases.starts[pivot] + depth
            end = data.phrases.starts[pivot + 1]
            if rank < end and data.phrases.ids[rank] > number:
                rank = _first_below(data.phrases.probabilities, rank, end)
            if rank < end:
                bound += data.pivots.probabilities[entry] * data.phrases.probabilities[rank]
        product *= bound
    return product


@njit(cache=True, nogil=True)
def _contenders(data: PivotTables, phrase: int, top: int, scratch: Scratch) -> np.ndarray:
    """The phrases that could be among the `top` best."""
    bounds = np.zeros(data.tables)
    nothing = np.zeros(data.tables)
    done = 0
    depth = 4 * top
    count = 0
    while True:
        count = _read_deeper(data, phrase, done, depth, scratch, count, bounds)
        lowest = _products(scratch, count, nothing)
        leaders = _ranked(lowest, scratch.seen, top)
        least = lowest[leaders[-1]] * _SLACK if len(leaders) == top else 0.0
        if bounds.prod() == 0 or bounds.prod() < least:
            break
        if least and np.float32(bounds.prod() * (1 + _ROUNDING)) <= np.float32(
            lowest[leaders[-1]] * (1 - _ROUNDING)
        ):
            last_tied = scratch.seen[leaders[lowest[leaders] * _SLACK <= lowest[leaders[-1]]]].max()
            if _bound_below(data, phrase, depth, last_tied) < least:
                break
        done = depth
        depth = 4 * depth
    highest = _products(scratch, count, bounds)
    contenders = scratch.seen[:count][(highest >= least) & (highest > 0)]
    _forget(scratch, phrase, count)
    return contenders


@njit(cache=True, nogil=True)
def _main_pivots(
    data: PivotTables,
    phrase: int,
    other: int,
    pivots: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    """The pivots with the largest shares of a pair's score, adding up their shares in each table."""
    size = 0
    for table in range(data.tables):
        count = _terms(data, table, phrase, other, pivots[size:], terms[size:])
        middle, size, total = size, size + count, terms[size : size + count].sum()
        for index in range(middle, size):
            terms[index] /= total
            same = np.searchsorted(pivots[:middle], pivots[index])
            if same < middle and pivots[same] == pivots[index]:
                terms[same] = terms[same] + terms[index]
                terms[index] = 0
    for rank in range(len(out)):
        best = terms[:size].argmax()
        out[rank] = pivots[best] if terms[best] > 0 else -1
        terms[best] = 0


@njit(cache=True, nogil=True)
def best_paraphrases(
    data: PivotTables, first: int, last: int, top: int | np.ndarray, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For phrases `first` to `last`: (phrase, paraphrase) `[R, 2]`, scores `[R]` and pivots `[R,
    3]`, or -1.

    Each phrase's rows are best first, and ties go to the lower number. `top` is one number, or one
    for each phrase.
    """
    tops = np.zeros(last - first, np.int64) + top
    room = np.minimum(tops, data.phrase_count).sum()
    pairs = np.empty((room, 2), np.int32)
    scores = np.empty(room, np.float32)
    shown = np.empty((room, PIVOTS_SHOWN), np.int32)
    size = 0
    for phrase in range(first, last):
        contenders = _contenders(data, phrase, tops[phrase - first], scratch)
        widest = 0
        for table in range(data.tables):
            own = table * data.phrase_count + phrase
            widest += data.pivots.starts[own + 1] - data.pivots.starts[own]
        pivots = np.empty(widest, np.int32)
        terms = np.empty(widest)
        exact = np.ones(len(contenders))
        for index in range(len(contenders)):
            for table in range(data.tables):
                count = _terms(data, table, phrase, contenders[index], pivots, terms)
                exact[index] *= terms[:count].sum()
            exact[index] = np.float32(exact[index])
        for index in _ranked(exact, contenders, tops[phrase - first]):
            pairs[size, 0] = phrase
            pairs[size, 1] = contenders[index]
            scores[size] = exact[index]
            _main_pivots(data, phrase, contenders[index], pivots, terms, shown[size])
            size += 1
    return pairs[:size], scores[:size], shown[:size]


@njit(cache=True, nogil=True)
def count_paraphrases(data: PivotTables, first: int, last: int, scratch: Scratch) -> int:
    """How many pairs with a score the phrases have in all. It visits every one, but keeps none."""
    total = 0
    bounds = np.zeros(data.tables)
    for phrase in range(first, last):
        count = _read_deeper(data, phrase, 0, data.phrase_count, scratch, 0, bounds)
        total += int(np.count_nonzero(_products(scratch, count, bounds)))
        _forget(scratch, phrase, count)
    return total
