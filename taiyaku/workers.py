"""Spreading a stream of work over processes, in order and in bounded memory."""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from types import ModuleType
from typing import Any, Protocol, TypeVar

from taiyaku.signals import ctrl_c_held_back

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a process takes about a second, which a short stream does not earn back.
_FEWEST_FOR_PROCESSES = 8

_ranks = 1
_function: Callable
"""A worker's function, which is sent once and so keeps what it has loaded."""


def allowed_cores() -> set[int]:
    """The cores that this process may use, which a scheduler can set below the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def share_cores_among(ranks: int) -> None:
    """For a process that is one of so many on this machine."""
    global _ranks
    _ranks = ranks


def available_cores() -> int:
    return max(len(allowed_cores()) // _ranks, 1)


def global_seed() -> int:
    """The seed of Lightning's `seed_everything`, which every rank and worker shares."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def exit_with(parent: int) -> None:
    """End this process after its `parent`, so that nothing of a killed run works on."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def without_the_callers_script() -> Iterator[None]:
    """A process that is spawned in this block does not run the user's script again."""
    script = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def blocks_of(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Consecutive lists of `size` items; the last may be shorter."""
    stream = iter(items)
    while block := list(islice(stream, size)):
        yield block


def _start(parent: int, function: Callable) -> None:
    global _function
    _function = function
    exit_with(parent)


def _apply(item: object) -> Any:
    return _function(item)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """`map` over several processes. Unlike `Executor.map`, it reads only a few items ahead."""
    workers = workers or available_cores()
    stream = iter(items)
    first = list(islice(stream, _FEWEST_FOR_PROCESSES))
    if workers == 1 or len(first) < _FEWEST_FOR_PROCESSES:
        yield from map(function, chain(first, stream))
        return
    pending: deque[Future[Result]] = deque()
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, spawning, _start, (os.getpid(), function)) as pool:
        for item in chain(first, stream):
            with ctrl_c_held_back(), without_the_callers_script():
                pending.append(pool.submit(_apply, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class Cluster(Protocol):
    """What shares out a stream of work: `size` tasks run at once, and each may use `threads`."""

    @property
    def size(self) -> int: ...

    @property
    def threads(self) -> int: ...

    def stream(
        self, work: Callable[[Item], Result], items: Iterable[Item], in_python: bool = False
    ) -> Iterator[Result]:
        """`map`, for work, items and results that can be pickled.

        Work `in_python` has no use for threads.
        """


@dataclass(frozen=True)
class OneMachine:
    threads: int
    size = 1

    def stream(
        self, work: Callable[[Item], Result], items: Iterable[Item], in_python: bool = False
    ) -> Iterator[Result]:
        return ordered_map(work, items, self.threads) if in_python else map(work, items)
