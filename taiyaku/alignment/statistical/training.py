"""Expectation-maximisation for Models 1 and 2 and the HMM, over threads."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from operator import iadd
from typing import NamedTuple

import numpy as np

from taiyaku.alignment.statistical.expectation import (
    Parameters,
    Sides,
    count_links,
    count_nulls_and_positions,
    pair_batches,
    posteriors,
)
from taiyaku.alignment.statistical.hmm import NEAR, initial_jumps, reestimate_jumps
from taiyaku.alignment.statistical.ibm import POSITIONS, reestimate_positions, uniform_positions
from taiyaku.alignment.statistical.lexicon import entries, from_entries, reestimate
from taiyaku.workers import Cluster, blocks_of

_BATCHES_A_THREAD = 4
# With agreement, a word's counts are divided as if it had also been seen this often with nothing.
# That keeps rare words from collecting the words around them (Moore 2004).
_SMOOTHING = 8.0
# Pairs with a smaller expected count leave the lexicon, which shrinks it to a tenth or less.
_LEAST_COUNT = 1e-3
Shares = Sequence[Iterable[Sides]]
"""A corpus's blocks, in one part for each task."""


class Schedule(NamedTuple):
    """The model of each iteration. With `agreement`, the two directions learn from each other."""

    steps: list[str]
    agreement: bool = False


SCHEDULES = {
    "ibm1": Schedule(["ibm1"] * 5),
    "ibm2": Schedule(["ibm1"] * 5 + ["ibm2"] * 5),
    "hmm": Schedule(["ibm1"] * 2 + ["hmm"] * 3, agreement=True),
}


def initial_parameters(sources: np.ndarray, targets: np.ndarray, sizes: list[int]) -> Parameters:
    """Model 1, in which these pairs of words are equally likely. `sizes` are the vocabularies'."""
    null_source, null_target = (np.full(size, 1 / size, np.float32) for size in sizes)
    uniform = np.broadcast_to([null_target[0], null_source[0]], (len(sources), 2))
    return Parameters(
        from_entries(sources, targets, uniform, sizes[0]),
        null_target,
        null_source,
        positions=np.zeros((2, 0, POSITIONS, POSITIONS + 1), np.float32),
        jumps=np.zeros((2, 0), np.float32),
    )


def _expected(
    model: Parameters, agreement: bool, threads: int, blocks: Iterable[Sides]
) -> list[np.ndarray]:
    """The E step: the counts of links, of positions, of jumps and of each direction's null word."""
    links = np.zeros((len(model.lexicon.targets), 1 if agreement else 2))
    nulls = np.zeros(model.null_target.shape), np.zeros(model.null_source.shape)
    positions = np.zeros(model.positions.shape)
    jumps = np.zeros((2, 2, NEAR + 1))

    def count_share(wave: list, thread: int) -> None:
        for pairs, _ in wave:
            count_links(pairs, links, thread, threads)

    with ThreadPoolExecutor(threads) as pool:
        for batches in blocks_of(pair_batches(blocks), _BATCHES_A_THREAD * threads):
            wave = list(pool.map(partial(posteriors, model), batches))
            counting = pool.map(partial(count_share, wave), range(threads))
            for pairs, jump_counts in wave:
                count_nulls_and_positions(pairs, nulls, positions)
                # As `exact`, but coarser, since every word of the corpus makes a jump.
                jumps += np.round(jump_counts * 2**16) / 2**16
            list(counting)
    return [links, positions, jumps, *nulls]


def _iterate(
    model: Parameters, shares: Shares, agreement: bool, prune: bool, cluster: Cluster
) -> Parameters:
    """An E step over all shares, and the M step, which changes the model's arrays."""
    links, positions, jumps, *nulls = reduce(
        lambda totals, counts: list(map(iadd, totals, counts)),
        cluster.stream(partial(_expected, model, agreement, cluster.threads), shares),
    )
    reestimate(model.lexicon, links, len(model.null_target), _SMOOTHING * agreement)
    reestimate_positions(model.positions, positions)
    if model.jumps.size:
        model.jumps[:] = list(map(reestimate_jumps, jumps))
    for null, counts in zip((model.null_target, model.null_source), nulls, strict=True):
        null[:] = counts / max(counts.sum(), 1e-300)
    if not prune:
        return model
    wanted = np.asarray((links >= _LEAST_COUNT).any(1))
    del links
    lexicon = from_entries(*entries(model.lexicon, wanted), len(model.null_source))
    return model._replace(lexicon=lexicon)


def train(
    model: Parameters, shares: Shares, schedule: Schedule, cluster: Cluster, done: int = 0
) -> Iterator[Parameters]:
    """The model after each iteration past `done`. Each reads the `shares` anew.

    Models 1 and 2 run plain EM, so their lexicon is pruned only at the end.
    """
    steps, agreement = schedule
    for number, step in enumerate(steps[done:], done + 1):
        if step == "ibm2" and not model.positions.size:
            model = model._replace(positions=np.stack([uniform_positions()] * 2))
        if step == "hmm" and not model.jumps.size:
            model = model._replace(jumps=np.stack([initial_jumps()] * 2))
        prune = number == len(steps) or (agreement and number > 1)
        model = _iterate(model, shares, agreement, prune, cluster)
        yield model
