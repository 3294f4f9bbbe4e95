"""The pairs of words that training starts from: all that meet, or the promising ones if memory
cannot hold all.
"""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from taiyaku.alignment.statistical.expectation import Sides, pair_batches
from taiyaku.alignment.statistical.lexicon import (
    Lexicon,
    entries,
    from_entries,
    partner_counts,
    partners,
)
from taiyaku.alignment.statistical.training import Schedule, initial_parameters, train
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.progress import progress
from taiyaku.workers import Cluster, OneMachine

log = logging.getLogger(__name__)

# The memory allowed for a word of a shard, for a pair that meets in it, and for a pair that is kept
# from any shard.
_BYTES_A_WORD = 100
_BYTES_A_PAIR = 45
_BYTES_A_KEPT_PAIR = 100
_SCREENING = Schedule(2, agreement=True)


def _runs(corpus: Iterable[Sides], most_words: int) -> Iterator[list[Sides]]:
    run = list[Sides]()
    words = 0
    for block in corpus:
        if run and words > most_words:
            yield run
            run = []
            words = 0
        run.append(block)
        words += sum(len(side.values) for side in block)
    yield run


def _joined(blocks: list[Sides]) -> Sides:
    source, target = map(Ragged.joined, zip(*blocks, strict=True))
    return source, target


def _shards(
    blocks: list[Sides], sizes: tuple[int, int], most_pairs: int
) -> Iterator[tuple[list[Sides], np.ndarray]]:
    """The blocks in runs whose pairs of words fit, each with its `partner_counts`."""
    counts = partner_counts(*_joined(blocks), *sizes)
    if counts.sum() <= most_pairs or len(blocks) == 1:
        yield blocks, counts
    else:
        for half in (blocks[: len(blocks) // 2], blocks[len(blocks) // 2 :]):
            yield from _shards(half, sizes, most_pairs)


def _screened(
    sides: Sides, counts: np.ndarray, sizes: tuple[int, int], threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that Model 1 finds a use for, each as one number, and their probabilities in the
    likelier direction.
    """
    start = initial_parameters(partners(*sides, counts, sizes[1]), sizes[1])
    *_, (model, _) = train(start, [pair_batches(*sides)], _SCREENING, OneMachine(threads))
    sources, targets, probabilities = entries(model.lexicon)
    return sources.astype(np.int64) * sizes[1] + targets, probabilities.max(1)


def _promising(
    sizes: tuple[int, int], memory: int, threads: int, run: list[Sides]
) -> tuple[np.ndarray, np.ndarray]:
    shards = _shards(run, sizes, memory // _BYTES_A_PAIR)
    return _merged(
        (_screened(_joined(blocks), counts, sizes, threads) for blocks, counts in shards), memory
    )


def _merged(
    found: Iterable[tuple[np.ndarray, np.ndarray]], memory: int
) -> tuple[np.ndarray, np.ndarray]:
    kept = np.zeros(0, np.int64)
    scores = np.zeros(0, np.float32)
    for own in found:
        kept, scores = _best(
            np.r_[kept, own[0]], np.r_[scores, own[1]], memory // _BYTES_A_KEPT_PAIR
        )
    return kept, scores


def candidate_pairs(
    corpus: Iterable[Sides], sizes: tuple[int, int], memory: int, cluster: Cluster
) -> Lexicon:
    """A lexicon without probabilities, on which training takes about `memory` bytes at most.

    `sizes` are those of the two vocabularies.
    """
    runs = _runs(corpus, memory // _BYTES_A_WORD)
    opening = list(islice(runs, 2))
    if len(opening) == 1:
        counts = partner_counts(*_joined(opening[0]), *sizes)
        if counts.sum() <= memory // _BYTES_A_PAIR or len(opening[0]) == 1:
            return partners(*_joined(opening.pop()), counts, sizes[1])
    log.info(
        "The pairs of words do not all fit in --memory, so the promising ones are chosen shard by shard."
    )
    found = cluster.stream(
        partial(_promising, sizes, memory, cluster.threads), chain(iter(opening), runs)
    )
    del opening
    kept, _ = _merged(progress("Choosing pairs of words", "runs", found), memory)
    sources, targets = (part.astype(np.int32) for part in np.divmod(kept, sizes[1]))
    return from_entries(sources, targets, np.zeros((len(kept), 2), np.float32), sizes[0])


def _best(pairs: np.ndarray, scores: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, with its highest score, and only the `most` with the highest."""
    order = np.argsort(pairs, kind="stable")
    pairs = pairs[order]
    scores = scores[order]
    del order
    firsts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]][: len(pairs)])
    pairs = pairs[firsts]
    scores = np.maximum.reduceat(scores, firsts)
    if len(pairs) <= most:
        return pairs, scores
    wanted = scores > np.partition(scores, -most - 1)[-most - 1]
    return pairs[wanted], scores[wanted]
