"""One process for each device, started by Lightning."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.queues import SimpleQueue

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.strategies import DDPStrategy
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException

from taiyaku.errors import TaiyakuError
from taiyaku.workers import exit_with, share_cores_among, without_the_callers_script

Work = Callable[[int, torch.device], None]


class _SideBySide(DDPStrategy):
    """The processes share nothing but files, so they form no group and open no port."""

    def setup_environment(self) -> None:
        assert self.accelerator
        self.accelerator.setup_device(self.root_device)


def _rank(fabric: Fabric, work: Work, ranks: int, threads: int, failures: SimpleQueue) -> None:
    exit_with(os.getppid())
    share_cores_among(ranks)
    torch.set_num_threads(max(threads // ranks, 1))
    try:
        work(fabric.local_rank, fabric.device)
    except (TaiyakuError, OSError, MemoryError) as error:
        failures.put(error)
        raise


def on_each_device(work: Work, kind: str, count: int) -> None:
    """Call `work` with each rank and its device. A failure stops them all, and is raised here."""
    strategy = _SideBySide(start_method="spawn")
    fabric = Fabric(
        accelerator=kind, strategy=strategy, devices=count, plugins=LightningEnvironment()
    )
    failures = multiprocessing.get_context("spawn").SimpleQueue()
    others = multiprocessing.active_children()
    try:
        with without_the_callers_script():
            fabric.launch(_rank, work, count, torch.get_num_threads(), failures)  # type: ignore[arg-type]
    except ProcessExitedException:
        raise BrokenProcessPool from None
    except ProcessRaisedException as error:
        raise (error if failures.empty() else failures.get()) from None
    finally:
        for process in multiprocessing.active_children():
            if process not in others:
                process.kill()
