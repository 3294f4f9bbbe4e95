"""The pairs of words that training starts from: all that meet, or as many as memory holds."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from scipy.sparse import csr_matrix

from taiyaku.alignment.statistical.expectation import Parameters, Sides
from taiyaku.alignment.statistical.lexicon import entries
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
# Pairs are counted for one in so many source words at a time, since they may not all fit.
_SLICES = 16
_SCREENING = Schedule(["ibm1"] * 2, agreement=True)
Shard = list[Sides]


@dataclass(frozen=True)
class Candidates:
    """For vocabularies of these two `sizes`, and training that takes about `memory` bytes."""

    sizes: list[int]
    memory: int
    threads: int

    def first_model(self, corpus: Iterable[Sides], cluster: Cluster) -> Parameters:
        shards = self._shards(corpus)
        opening = list(islice(shards, 2))
        if len(opening) == 1 and self._fits(opening[0]):
            return self._all_that_meet(opening.pop())
        log.info(
            "The pairs of words do not all fit in --memory, so the promising ones are chosen "
            "shard by shard."
        )
        tables = cluster.stream(self._promising, chain(iter(opening), shards))
        del opening
        kept = self._likeliest(progress("Choosing pairs of words", "runs", tables))
        sources, targets = kept.nonzero()
        del kept
        return initial_parameters(sources, targets, self.sizes)

    def _shards(self, corpus: Iterable[Sides]) -> Iterator[Shard]:
        """Runs of blocks whose words fit."""
        shard: Shard = []
        words = 0
        for block in corpus:
            if words > self.memory // _BYTES_A_WORD:
                yield shard
                shard = []
                words = 0
            shard.append(block)
            words += sum(len(side.values) for side in block)
        yield shard

    def _occurrences(self, shard: Shard) -> tuple[csr_matrix, csr_matrix]:
        """`[source words, pairs]` and `[pairs, target words]`. Their product is who meets whom."""
        sides = map(Ragged.joined, zip(*shard, strict=True))
        source, target = (
            csr_matrix((np.ones_like(side.values, bool), *side), (len(side.lengths), size))
            for side, size in zip(sides, self.sizes, strict=True)
        )
        return source.T.tocsr(), target

    def _fits(self, shard: Shard) -> bool:
        source, target = self._occurrences(shard)
        pairs = sum((source[n::_SLICES] @ target).nnz for n in range(_SLICES))
        return pairs <= self.memory // _BYTES_A_PAIR or len(shard) == 1

    def _all_that_meet(self, shard: Shard) -> Parameters:
        source, target = self._occurrences(shard)
        sources, targets = (source @ target).nonzero()
        # A row of the product ends with the words that were met first, which are the commonest.
        return initial_parameters(sources[::-1], targets[::-1], self.sizes)

    def _screened(self, shard: Shard) -> Iterator[csr_matrix]:
        """For each part of the shard that fits, Model 1's probability in the likelier direction."""
        if self._fits(shard):
            *_, model = train(
                self._all_that_meet(shard), [shard], _SCREENING, OneMachine(self.threads)
            )
            sources, targets, probabilities = entries(model.lexicon)
            yield csr_matrix((probabilities.max(1), (sources, targets)), self.sizes)
        else:
            middle = len(shard) // 2
            yield from self._screened(shard[:middle])
            yield from self._screened(shard[middle:])

    def _promising(self, shard: Shard) -> csr_matrix:
        return self._likeliest(self._screened(shard))

    def _likeliest(self, tables: Iterable[csr_matrix]) -> csr_matrix:
        """Each pair's highest probability, for as many of the highest as may be kept."""
        most = self.memory // _BYTES_A_KEPT_PAIR
        kept = csr_matrix(tuple(self.sizes), dtype=np.float32)
        for table in tables:
            kept = kept.maximum(table)
            if (surplus := kept.nnz - most) > 0:
                kept.data *= kept.data > np.partition(kept.data, surplus - 1)[surplus - 1]
                kept.eliminate_zeros()
        return kept
