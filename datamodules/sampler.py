"""Dealing each optimiser step's examples out to ranks and accumulation steps."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Share:
    """The examples of one forward pass.

    Their summed loss times `weight`, averaged over ranks and accumulation, is the mean loss of the whole
    step. DDP needs every rank to run every pass, so a rank with nothing left gets a stand-in of weight 0.
    """

    indices: list[int]
    epoch: int
    weight: float
    step: Sequence[int] = ()
    """Every example of the optimiser step, for a second loss with its own number of terms."""


@dataclass
class StepSampler:
    """The same examples make up each step on any number of ranks, and none is repeated or dropped.

    Attributes:
        targets: How many loss terms each example has.
        step_size: Examples in an optimiser step.
        batch_size: The most examples in one forward pass.
        seed: Shuffles anew each epoch; None keeps the order.
        position: Tells the epoch, and how many of its steps are already done, when its first batch is drawn.
    """

    targets: np.ndarray
    step_size: int
    batch_size: int
    rank: int = 0
    ranks: int = 1
    seed: int | None = None
    position: Callable[[], tuple[int, int]] = lambda: (0, 0)

    @property
    def accumulation(self) -> int:
        """Forward passes on each rank for one optimiser step."""
        return math.ceil(min(self.step_size, len(self.targets)) / (self.ranks * self.batch_size))

    def __len__(self) -> int:
        return math.ceil(len(self.targets) / self.step_size) * self.accumulation

    def __iter__(self) -> Iterator[Share]:
        (epoch, done), count = self.position(), len(self.targets)
        order = np.arange(count) if self.seed is None else np.random.default_rng([self.seed, epoch]).permutation(count)
        passes = self.ranks * self.accumulation
        for start in range(done * self.step_size, count, self.step_size):
            step = order[start : start + self.step_size]
            weight = passes / max(int(self.targets[step].sum()), 1)
            for indices in np.array_split(step, passes)[self.rank :: self.ranks]:
                yield Share(indices.tolist() or [int(step[0])], epoch, weight if len(indices) else 0.0, step.tolist())
