"""The E step over a batch of the corpus: link posteriors in both directions, and their counts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.alignment.statistical.hmm import NEAR, hmm_posteriors
from taiyaku.alignment.statistical.ibm import count_positions, ibm_posteriors
from taiyaku.alignment.statistical.lexicon import FLOOR, Lexicon, probe
from taiyaku.alignment.statistical.summation import exact
from taiyaku.corpora.parallel.indexed import Ragged

_CELLS_IN_A_BATCH = 200_000
_NEGLIGIBLE = 1e-6
Sides = tuple[Ragged, Ragged]
"""The source and target sentences of a block of pairs."""


class Parameters(NamedTuple):
    """`positions` and `jumps` have a row for each direction; a model that lacks them has empty
    rows.

    `null_target` is t(target word | null), and `null_source` the reverse.
    """

    lexicon: Lexicon
    null_target: np.ndarray
    null_source: np.ndarray
    positions: np.ndarray
    jumps: np.ndarray


class PairBatch(NamedTuple):
    """Consecutive sentence pairs.

    A pair of I source and J target words has I × J cells from `cells[n]`.
    """

    source: Ragged
    target: Ragged
    cells: np.ndarray


class Posteriors(NamedTuple):
    """For each pair, `forward` is `[J, I]`, and `backward` and the lexicon's `slots` are `[I, J]`."""

    slots: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    null_target: np.ndarray
    null_source: np.ndarray
    jump_counts: np.ndarray
    likelihoods: np.ndarray


def pair_batches(source: Ragged, target: Ragged) -> list[PairBatch]:
    """Views of the corpus that are a thread's unit of work.

    They do not depend on the number of threads.
    """
    cells = np.concatenate([[0], np.cumsum(source.lengths * target.lengths)])
    cuts = np.unique(
        [0, *np.searchsorted(cells, np.arange(0, cells[-1], _CELLS_IN_A_BATCH)), len(cells) - 1]
    )

    def view(side: Ragged, start: int, end: int) -> Ragged:
        offsets = side.offsets[start : end + 1]
        return Ragged(side.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    return [
        PairBatch(
            view(source, start, end),
            view(target, start, end),
            cells[start : end + 1] - cells[start],
        )
        for start, end in pairwise(cuts)
    ]


@dataclass(frozen=True)
class StoredCorpus:
    """A corpus that is read from disk, a block at a time, whenever its batches are wanted."""

    read: Callable[[range], Iterable[Sides]]
    numbers: range

    def blocks(self) -> Iterable[Sides]:
        return self.read(self.numbers)

    def shares(self, most: int) -> list["StoredCorpus"]:
        """Runs of blocks of like size."""
        cuts = sorted({len(self.numbers) * n // most for n in range(most + 1)})
        return [StoredCorpus(self.read, self.numbers[start:end]) for start, end in pairwise(cuts)]

    def __iter__(self) -> Iterator[PairBatch]:
        return (batch for sides in self.blocks() for batch in pair_batches(*sides))


@njit(cache=True, nogil=True, inline="always")
def pair_views(
    batch: PairBatch, found: Posteriors, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Pair n's `forward`, `backward`, `null_target` and `null_source`."""
    null_source = found.null_source[batch.source.offsets[n] : batch.source.offsets[n + 1]]
    null_target = found.null_target[batch.target.offsets[n] : batch.target.offsets[n + 1]]
    start = batch.cells[n]
    end = batch.cells[n + 1]
    forward = found.forward[start:end].reshape(len(null_target), len(null_source))
    return (
        forward,
        found.backward[start:end].reshape(len(null_source), len(null_target)),
        null_target,
        null_source,
    )


@njit(cache=True, nogil=True)
def _look_up(lexicon: Lexicon, source: np.ndarray, target: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(source)):
        start = lexicon.starts[source[i]]
        size = lexicon.starts[source[i] + 1] - start
        for j in range(len(target)):
            slots[i, j] = start + probe(lexicon.targets, start, size, target[j])


@njit(cache=True, nogil=True)
def posteriors(batch: PairBatch, model: Parameters) -> Posteriors:
    """A pair that the lexicon lacks points at a free slot, whose probabilities are zero."""
    source = batch.source
    target = batch.target
    size = batch.cells[-1]
    floor = np.float32(FLOOR)
    found = Posteriors(
        np.empty(size, np.int64),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.maximum(model.null_target[target.values], floor),
        np.maximum(model.null_source[source.values], floor),
        np.zeros((2, 2, NEAR + 1)),
        np.zeros(2),
    )
    probabilities = model.lexicon.probabilities
    for n in range(len(batch.cells) - 1):
        forward, backward, null_target, null_source = pair_views(batch, found, n)
        if forward.size == 0:
            continue
        slots: np.ndarray = found.slots[batch.cells[n] : batch.cells[n + 1]].reshape(backward.shape)
        words = source.values[source.offsets[n] : source.offsets[n + 1]]
        _look_up(
            model.lexicon, words, target.values[target.offsets[n] : target.offsets[n + 1]], slots
        )
        for i in range(slots.shape[0]):
            for j in range(slots.shape[1]):
                forward[j, i] = max(probabilities[slots[i, j], 0], floor)
                backward[i, j] = max(probabilities[slots[i, j], 1], floor)
        for direction in range(2):
            cells, null = (backward, null_source) if direction else (forward, null_target)
            if model.jumps.size:
                likelihood = hmm_posteriors(
                    cells, null, model.jumps[direction], found.jump_counts[direction]
                )
            else:
                likelihood = ibm_posteriors(cells, null, model.positions[direction])
            found.likelihoods[direction] += likelihood
    return found


@njit(cache=True, nogil=True)
def count_pairs(
    batch: PairBatch, found: Posteriors, counts: np.ndarray, thread: int, threads: int
) -> None:
    """Add the posteriors of this thread's source words to `counts`.

    `counts` with one column trains by agreement (Liang, Taskar and Klein 2006): both directions
    count the product of their posteriors.
    """
    for n in range(len(batch.cells) - 1):
        forward, backward, _, _ = pair_views(batch, found, n)
        slots: np.ndarray = found.slots[batch.cells[n] : batch.cells[n + 1]].reshape(backward.shape)
        for i in range(slots.shape[0]):
            if batch.source.values[batch.source.offsets[n] + i] % threads != thread:
                continue
            if counts.shape[1] == 1:
                for j in range(slots.shape[1]):
                    agreed = forward[j, i] * backward[i, j]
                    if agreed > _NEGLIGIBLE:
                        counts[slots[i, j], 0] += exact(agreed)
            else:
                for j in range(slots.shape[1]):
                    counts[slots[i, j], 0] += exact(forward[j, i])
                    counts[slots[i, j], 1] += exact(backward[i, j])


@njit(cache=True, nogil=True)
def count_rest(
    batch: PairBatch,
    found: Posteriors,
    null_target: np.ndarray,
    null_source: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Add the null word's posteriors, and Model 2's positions, to their counts."""
    for index in range(len(found.null_target)):
        null_target[batch.target.values[index]] += exact(found.null_target[index])
    for index in range(len(found.null_source)):
        null_source[batch.source.values[index]] += exact(found.null_source[index])
    if positions.size:
        for n in range(len(batch.cells) - 1):
            forward, backward, target_nulls, source_nulls = pair_views(batch, found, n)
            count_positions(forward, target_nulls, positions[0])
            count_positions(backward, source_nulls, positions[1])
