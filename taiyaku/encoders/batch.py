"""Moving batches to a device without waiting for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor


@dataclass
class Batch:
    """A dataclass that a DataLoader can pin and Lightning can move.

    Its tensors and inner batches move. Everything else stays on the host, where reading it makes no device wait.
    """

    def _changed(self, change: Callable[[Any], Any]) -> Self:
        moved = {name: change(value) for name, value in vars(self).items() if isinstance(value, Tensor | Batch)}
        return replace(self, **moved)

    def to(self, device: torch.device | str, non_blocking: bool = True) -> Self:
        non_blocking &= torch.device(device).type == "cuda"
        return self._changed(lambda value: value.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._changed(lambda value: value.pin_memory())


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy to CUDA from ordinary memory would first wait for all the work that is queued there."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
