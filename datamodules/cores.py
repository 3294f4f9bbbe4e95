"""How many cores a rank has for its data workers."""

import socket
from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction

from torch import distributed

from taiyaku.workers import allowed_cores

Binding = tuple[str, Collection[int]]
"""A rank's host, and the cores that it may use there."""


def share_of_cores(binding: Binding, everyone: Sequence[Binding]) -> int:
    """Each core is divided among the ranks that may use it.

    SLURM binds each rank to cores of its own, and torchrun binds every rank to all.
    """
    host, cores = binding
    users = Counter(core for other, theirs in everyone if other == host for core in theirs)
    share = sum(Fraction(1, users[core]) for core in cores)
    return max(int(share), 1)


def cores_of_this_rank() -> int:
    """Every rank must call this at the same point."""
    binding = socket.gethostname(), allowed_cores()
    everyone = [binding]
    if distributed.is_available() and distributed.is_initialized():
        everyone *= distributed.get_world_size()
        distributed.all_gather_object(everyone, binding)
    return share_of_cores(binding, everyone)
