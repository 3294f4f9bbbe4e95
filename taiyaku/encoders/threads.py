"""Sharing a CPU's threads among batches."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# More would wait for the interpreter's lock.
_MOST_LANES = 4


@contextmanager
def threads_limited(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def side_by_side(
    work: Callable[[Batch], Result], batches: Sequence[Batch], device: torch.device
) -> list[Result]:
    """`work` on each batch, in inference mode.

    Between its multiplications a batch has many small steps, in which a CPU's other threads would
    idle. So several batches run at once, each on a share of the threads.
    """
    threads = torch.get_num_threads()
    work = torch.inference_mode()(work)
    lanes = math.gcd(threads, _MOST_LANES)
    if device.type != "cpu" or lanes == 1 or len(batches) < 2 * lanes:
        return list(map(work, batches))
    share = threads // lanes
    with (
        threads_limited(share),
        ThreadPoolExecutor(lanes, initializer=torch.set_num_threads, initargs=(share,)) as pool,
    ):
        return list(pool.map(work, batches))
