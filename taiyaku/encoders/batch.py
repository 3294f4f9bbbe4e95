"""Moving batches to a device without waiting for it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor


@dataclass
class Batch:
    """A dataclass that a DataLoader can pin and Lightning can move.

    Its tensors and inner batches move. Everything else stays on the host, where reading it makes no
    device wait.
    """

    def _changed(self, change: Callable[[Any], Any]) -> Self:
        moved = {
            name: change(value)
            for name, value in vars(self).items()
            if isinstance(value, Tensor | Batch)
        }
        return replace(self, **moved)

    def to(self, device: torch.device | str, non_blocking: bool = True) -> Self:
        non_blocking &= torch.device(device).type == "cuda"
        return self._changed(lambda value: value.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._changed(lambda value: value.pin_memory())

    def __getstate__(self) -> tuple[dict, dict]:
        """A worker sends arrays through its pipe. Tensors would hang once /dev/shm is full."""
        rest = dict(vars(self))
        arrays = {}
        for name, value in vars(self).items():
            if isinstance(value, Tensor):
                # NumPy takes neither gradients, nor bfloat16, nor a GPU's memory.
                with suppress(RuntimeError, TypeError):
                    arrays[name] = value.numpy()
                    del rest[name]
        return rest, arrays

    def __setstate__(self, state: tuple[dict, dict]) -> None:
        rest, arrays = state
        vars(self).update(rest, **{name: torch.from_numpy(arrays[name]) for name in arrays})


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy to CUDA from ordinary memory would first wait for all the work that is queued."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
