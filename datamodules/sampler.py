"""Splits each optimiser step's examples among the ranks and their forward passes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch.utils.data import DistributedSampler, SequentialSampler


@dataclass(frozen=True)
class Microbatch:
    """The examples of one forward pass.

    Their summed loss times `weight`, averaged over ranks and accumulation, is the mean loss of the
    whole step. DDP needs every rank to run every pass, so a rank with nothing left gets a stand-in
    of weight 0.
    """

    indices: list[int]
    epoch: int
    weight: float
    step: Sequence[int] = ()
    """Every example of the optimiser step, for a second loss with its own number of terms."""
    draw: tuple[int, ...] = ()
    """Tells apart the steps of an epoch in which an example can come again."""


@dataclass(eq=False)
class StepSampler(DistributedSampler, SequentialSampler):
    """The same examples make up each step on any number of ranks.

    Without weights, none is repeated or dropped.

    It is a DistributedSampler so that Lightning does not split its batches among the ranks a second
    time, and a SequentialSampler so that `overfit_batches` does not replace it.

    Attributes:
        targets: How many loss terms each example has.
        step_size: Examples in an optimiser step.
        batch_size: The most examples in one forward pass.
        shuffle_seed: Shuffles anew each epoch; None makes every epoch the first, in the given
            order.
        position: Tells the epoch, and how many of its steps are already done, when its first batch
            is drawn.
        weights: A shuffled epoch has each example in proportion to its weight, and as many in all
            as without.
        kinds: A shuffled step has examples of one kind, as far as their numbers allow.
    """

    targets: np.ndarray
    step_size: int
    batch_size: int
    rank: int = 0
    num_replicas: int = 1
    shuffle_seed: int | None = None
    position: Callable[[], tuple[int, int]] | None = None
    epoch: int = 0
    weights: np.ndarray | None = None
    kinds: np.ndarray | None = None

    @property
    def accumulation(self) -> int:
        """Forward passes on each rank for one optimiser step."""
        largest_step = min(self.step_size, len(self.targets))
        return math.ceil(largest_step / (self.num_replicas * self.batch_size))

    def __len__(self) -> int:
        return math.ceil(len(self.targets) / self.step_size) * self.accumulation

    def _shuffled(self, random: np.random.Generator) -> np.ndarray:
        count = len(self.targets)
        if self.kinds is not None:
            order, rest = np.split(random.permutation(count), [count - count % self.step_size])
            steps = order[self.kinds[order].argsort(kind="stable")].reshape(-1, self.step_size)
            return np.append(random.permutation(steps), rest)
        if self.weights is None:
            return random.permutation(count)
        # Evenly spaced points on the line of all weights give each example its share, rounded up or
        # down.
        ends = np.cumsum(self.weights)
        points = (random.random() + np.arange(count)) * ends[-1] / count
        return random.permutation(np.searchsorted(ends[:-1], points, side="right"))

    def __iter__(self) -> Iterator[Microbatch]:  # type: ignore[override]
        epoch, done = self.position() if self.position else (self.epoch, 0)
        count = len(self.targets)
        if self.shuffle_seed is None:
            epoch = 0
            order = np.arange(count)
        else:
            order = self._shuffled(np.random.default_rng([self.shuffle_seed, epoch]))
        passes = self.num_replicas * self.accumulation
        for start in range(done * self.step_size, count, self.step_size):
            step = order[start : start + self.step_size].tolist()
            weight = passes / max(int(self.targets[step].sum()), 1)
            draw = () if self.weights is None else (start,)
            for indices in np.array_split(step, passes)[self.rank :: self.num_replicas]:
                if indices.size:
                    yield Microbatch(indices.tolist(), epoch, weight, step, draw)
                else:
                    yield Microbatch(step[:1], epoch, 0.0, step, draw)
