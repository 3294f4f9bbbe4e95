"""How many cores a rank has for its data workers."""

import socket
from collections.abc import Collection, Sequence

from torch import distributed

from taiyaku.workers import allowed_cores

Binding = tuple[str, Collection[int]]
"""A rank's host, and the cores that it may use there."""


def share_of_cores(own: Binding, everyone: Sequence[Binding]) -> int:
    """Each core is divided among the ranks that may use it: SLURM binds a rank to its own, and
    torchrun to all.
    """
    neighbours = [cores for host, cores in everyone if host == own[0]]
    return max(
        int(sum(1 / sum(core in cores for cores in neighbours) for core in own[1]) + 1e-6), 1
    )


def cores_of_this_rank() -> int:
    """Every rank must call this at the same point."""
    own = socket.gethostname(), allowed_cores()
    everyone = [own]
    if distributed.is_available() and distributed.is_initialized():
        everyone *= distributed.get_world_size()
        distributed.all_gather_object(everyone, own)
    return share_of_cores(own, everyone)
