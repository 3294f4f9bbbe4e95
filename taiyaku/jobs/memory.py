"""Going on with smaller batches when a device runs out of memory."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import torch

from taiyaku.errors import TaiyakuError

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass
class Budget:
    """A batch's `size` in some `unit`, and how many times it has been halved."""

    size: int
    unit: str
    halvings: int = 0

    def within(self, work: Callable[[], Result]) -> Result:
        """Do `work`. Whenever memory runs out, the size is halved for good and it starts again."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                pass
            except RuntimeError as error:
                # A CPU's allocator has no exception of its own.
                if "can't allocate memory" not in str(error):
                    raise
            if self.size == 1:
                raise TaiyakuError(
                    "The device is out of memory, even for one sentence. Free it, or use another."
                )
            self.size //= 2
            self.halvings += 1
            log.warning(
                "The device is out of memory. Going on with %d %s at a time.", self.size, self.unit
            )
