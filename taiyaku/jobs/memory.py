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
        """Whenever the device runs out of memory, the size is halved for good, and `work` starts
        again.
        """
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not isinstance(
                    error, torch.OutOfMemoryError
                ) and "can't allocate memory" not in str(error):
                    raise
            if self.size == 1:
                raise TaiyakuError(
                    "The device is out of memory, even for one sentence. Free it, or use another."
                )
            self.size, self.halvings = self.size // 2, self.halvings + 1
            log.warning(
                "The device is out of memory. Going on with %d %s at a time.", self.size, self.unit
            )
