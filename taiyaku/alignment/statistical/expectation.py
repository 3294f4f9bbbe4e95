"""The E step over a batch of the corpus: link posteriors in both directions, and their counts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba.typed import List

from taiyaku.alignment.statistical.hmm import NEAR, hmm_posteriors
from taiyaku.alignment.statistical.ibm import count_positions, ibm_posteriors
from taiyaku.alignment.statistical.kernels import compiled, exact
from taiyaku.alignment.statistical.lexicon import Lexicon, probe
from taiyaku.corpora.parallel.indexed import Ragged

_CELLS_IN_A_BATCH = 200_000
# The probability of a pair of words that the lexicon lacks.
_FLOOR = np.float32(1e-9)
_NEGLIGIBLE = 1e-6
Sides = tuple[Ragged, Ragged]
"""The source and target sentences of consecutive pairs."""


class Parameters(NamedTuple):
    """A model in both directions.

    `null_target` is t(target word | null), and `null_source` the reverse. `positions` and `jumps`
    have a row for each direction, which is empty in a model that lacks them.
    """

    lexicon: Lexicon
    null_target: np.ndarray
    null_source: np.ndarray
    positions: np.ndarray
    jumps: np.ndarray


class Direction(NamedTuple):
    """T `words`, and the probability that each comes from one of S others or from the null word.

    `cells` is `[T, S]`, and `null` is `[T]`.
    """

    words: np.ndarray
    cells: np.ndarray
    null: np.ndarray


Pair = tuple[np.ndarray, Direction, Direction]
"""The lexicon's slots `[source words, target words]` of a sentence pair, and its two directions."""


def pair_batches(blocks: Iterable[Sides]) -> Iterator[Sides]:
    """Views that are a thread's unit of work. They do not depend on the number of threads."""
    for source, target in blocks:
        cells = np.r_[0, np.cumsum(source.lengths * target.lengths)]
        cuts = cells.searchsorted(range(0, cells[-1], _CELLS_IN_A_BATCH))
        for start, end in pairwise(sorted({0, *cuts, len(cells) - 1})):
            bounds = slice(start, end + 1)
            yield (
                Ragged(source.values, source.offsets[bounds]),
                Ragged(target.values, target.offsets[bounds]),
            )


@dataclass(frozen=True)
class StoredCorpus:
    """A corpus that is read from disk, a block at a time, whenever it is wanted."""

    read: Callable[[range], Iterable[Sides]]
    numbers: range

    def blocks(self) -> Iterable[Sides]:
        return self.read(self.numbers)

    def shares(self, most: int) -> list["StoredCorpus"]:
        """Runs of blocks of like size."""
        cuts = sorted({len(self.numbers) * n // most for n in range(most + 1)})
        return [StoredCorpus(self.read, self.numbers[start:end]) for start, end in pairwise(cuts)]

    def __iter__(self) -> Iterator[Sides]:
        return iter(self.blocks())


@compiled
def _looked_up(source: np.ndarray, target: np.ndarray, model: Parameters) -> Pair:
    """A sentence pair with its translation probabilities."""
    starts, targets, probabilities = model.lexicon
    slots = np.empty((len(source), len(target)), np.int64)
    for i, word in enumerate(source):
        start = starts[word]
        end = starts[word + 1]
        for j in range(len(target)):
            slots[i, j] = probe(targets, start, end, target[j])
    forward = np.empty(slots.T.shape, np.float32)
    backward = np.empty(slots.shape, np.float32)
    for i in range(len(source)):
        for j in range(len(target)):
            forward[j, i] = max(probabilities[slots[i, j], 0], _FLOOR)
            backward[i, j] = max(probabilities[slots[i, j], 1], _FLOOR)
    return (
        slots,
        Direction(target, forward, np.maximum(model.null_target[target], _FLOOR)),
        Direction(source, backward, np.maximum(model.null_source[source], _FLOOR)),
    )


@compiled
def posteriors(model: Parameters, batch: Sides) -> tuple[Iterable[Pair], np.ndarray]:
    """Each pair with its posteriors, and the batch's counts of jumps in both directions."""
    source, target = batch
    pairs = List()
    jump_counts = np.zeros((2, 2, NEAR + 1))
    for n in range(len(source.offsets) - 1):
        slots, forward, backward = pair = _looked_up(
            source.values[source.offsets[n] : source.offsets[n + 1]],
            target.values[target.offsets[n] : target.offsets[n + 1]],
            model,
        )
        pairs.append(pair)
        if not slots.size:
            continue
        for direction, (_, cells, null) in enumerate((forward, backward)):
            if model.jumps.size:
                hmm_posteriors(cells, null, model.jumps[direction], jump_counts[direction])
            else:
                ibm_posteriors(cells, null, model.positions[direction])
    return pairs, jump_counts


@compiled
def count_links(pairs: Iterable[Pair], counts: np.ndarray, thread: int, threads: int) -> None:
    """Add the posteriors of this thread's source words to the `counts` of the lexicon's slots.

    `counts` with one column trains by agreement (Liang, Taskar and Klein 2006): both directions
    count the product of their posteriors.
    """
    for slots, (_, forward, _), (words, backward, _) in pairs:
        for i, word in enumerate(words):
            if word % threads != thread:
                continue
            if counts.shape[1] == 2:
                for j in range(len(forward)):
                    counts[slots[i, j], 0] += exact(forward[j, i])
                    counts[slots[i, j], 1] += exact(backward[i, j])
            else:
                for j in range(len(forward)):
                    agreed = forward[j, i] * backward[i, j]
                    if agreed > _NEGLIGIBLE:
                        counts[slots[i, j], 0] += exact(agreed)


@compiled
def count_nulls_and_positions(
    pairs: Iterable[Pair], nulls: tuple[np.ndarray, np.ndarray], positions: np.ndarray
) -> None:
    """Add the null word's posteriors, and Model 2's positions, to each direction's counts."""
    for _, forward, backward in pairs:
        for direction, (words, cells, null) in enumerate((forward, backward)):
            counts = nulls[direction]
            for j, word in enumerate(words):
                counts[word] += exact(null[j])
            count_positions(cells, null, positions[direction])
