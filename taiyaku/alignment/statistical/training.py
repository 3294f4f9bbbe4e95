"""Expectation-maximisation for Models 1 and 2 and the HMM, over threads."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd

import numpy as np

from taiyaku.alignment.statistical.expectation import (
    PairBatch,
    Parameters,
    Posteriors,
    count_pairs,
    count_rest,
    posteriors,
)
from taiyaku.alignment.statistical.hmm import NEAR, initial_jumps, reestimate_jumps
from taiyaku.alignment.statistical.ibm import POSITIONS, reestimate_positions, uniform_positions
from taiyaku.alignment.statistical.lexicon import Lexicon, entries, from_entries, in_use, reestimate
from taiyaku.workers import Cluster, blocks_of

_BATCHES_A_THREAD = 4
# With agreement, a word's counts are divided as if it had also been seen this often with nothing.
# That keeps rare words from collecting the words around them (Moore 2004).
SMOOTHING = 8.0
# Pairs with a smaller expected count leave the lexicon, which shrinks it to a tenth or less.
LEAST_COUNT = 1e-3
NO_POSITIONS = np.zeros((2, 0, POSITIONS, POSITIONS + 1), np.float32)
NO_JUMPS = np.zeros((2, 0), np.float32)
Shares = Sequence[Iterable[PairBatch]]
"""A corpus, in one part for each task."""


@dataclass(frozen=True)
class Schedule:
    """Iterations of each model, in turn.

    With `agreement`, the two directions learn from each other.
    """

    ibm1: int
    ibm2: int = 0
    hmm: int = 0
    agreement: bool = False

    @property
    def steps(self) -> list[str]:
        return ["ibm1"] * self.ibm1 + ["ibm2"] * self.ibm2 + ["hmm"] * self.hmm


SCHEDULES = {
    "ibm1": Schedule(5),
    "ibm2": Schedule(5, ibm2=5),
    "hmm": Schedule(2, hmm=3, agreement=True),
}


def initial_parameters(lexicon: Lexicon, target_words: int) -> Parameters:
    """The lexicon's pairs become equally likely."""
    source_words = len(lexicon.starts) - 1
    null_target, null_source = (
        np.full(words, 1 / words, np.float32) for words in (target_words, source_words)
    )
    np.copyto(
        lexicon.probabilities, [null_target[0], null_source[0]], where=in_use(lexicon)[:, None]
    )
    return Parameters(lexicon, null_target, null_source, NO_POSITIONS, NO_JUMPS)


def _count_share(
    thread: int, wave: list[tuple[PairBatch, Posteriors]], counts: np.ndarray, threads: int
) -> None:
    for batch, found in wave:
        count_pairs(batch, found, counts, thread, threads)


def _expected(
    model: Parameters, agreement: bool, threads: int, corpus: Iterable[PairBatch]
) -> list[np.ndarray]:
    """The E step: the counts of pairs, of both nulls, of positions and of jumps, and the
    log-likelihoods.
    """
    counts = np.zeros((len(model.lexicon.targets), 1 if agreement else 2))
    null_target = np.zeros(len(model.null_target))
    null_source = np.zeros(len(model.null_source))
    positions = np.zeros(model.positions.shape)
    jumps = np.zeros((2, 2, NEAR + 1))
    likelihoods = np.zeros(2)
    with ThreadPoolExecutor(threads) as pool:
        for pair_batches in blocks_of(corpus, _BATCHES_A_THREAD * threads):
            wave = list(
                zip(
                    pair_batches,
                    pool.map(partial(posteriors, model=model), pair_batches),
                    strict=True,
                )
            )
            shares = pool.map(
                partial(_count_share, wave=wave, counts=counts, threads=threads), range(threads)
            )
            for batch, found in wave:
                count_rest(batch, found, null_target, null_source, positions)
                # As `exact`, but coarser, since every word of the corpus makes a jump.
                jumps += np.round(found.jump_counts * 2**16) / 2**16
                likelihoods += found.likelihoods
            list(shares)
    return [counts, null_target, null_source, positions, jumps, likelihoods]


def _iterate(
    model: Parameters, shares: Shares, agreement: bool, prune: bool, cluster: Cluster
) -> tuple[Parameters, np.ndarray]:
    found = cluster.stream(partial(_expected, model, agreement, cluster.threads), shares)
    counts, null_target, null_source, positions, jumps, likelihoods = reduce(
        lambda totals, own: list(map(iadd, totals, own)), found
    )
    lexicon = model.lexicon
    reestimate(lexicon, counts, len(null_target), SMOOTHING if agreement else 0.0)
    if prune:
        wanted = np.asarray((counts >= LEAST_COUNT).any(1))
        del counts
        lexicon = from_entries(*entries(lexicon, wanted), len(null_source))
    reestimate_positions(model.positions, positions)
    if model.jumps.size:
        model.jumps[:] = [reestimate_jumps(direction) for direction in jumps]
    nulls = (
        (null / max(null.sum(), 1e-300)).astype(np.float32) for null in (null_target, null_source)
    )
    return Parameters(lexicon, next(nulls), next(nulls), model.positions, model.jumps), likelihoods


def train(
    model: Parameters, shares: Shares, schedule: Schedule, cluster: Cluster, done: int = 0
) -> Iterator[tuple[Parameters, np.ndarray]]:
    """After each iteration past `done`: the new parameters, and each direction's log-likelihood
    under the old ones.

    Each iteration reads the `shares` anew. Models 1 and 2 run plain EM, and their lexicon is pruned
    only at the end.
    """
    for number, step in enumerate(schedule.steps[done:], done + 1):
        if step == "ibm2" and not model.positions.size:
            model = model._replace(positions=np.stack([uniform_positions()] * 2))
        if step == "hmm" and not model.jumps.size:
            model = model._replace(positions=NO_POSITIONS, jumps=np.stack([initial_jumps()] * 2))
        agreement = schedule.agreement
        prune = number == len(schedule.steps) or (agreement and number >= schedule.ibm1)
        model, likelihoods = _iterate(model, shares, agreement, prune, cluster)
        yield model, likelihoods
