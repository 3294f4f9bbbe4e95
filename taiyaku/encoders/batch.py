"""Moving batches to a device without waiting for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor


def _is_plain_tensor(value: object) -> bool:
    return (
        isinstance(value, Tensor)
        and value.is_cpu
        and not value.requires_grad
        and value.dtype != torch.bfloat16
    )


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

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A worker sends arrays through its pipe.

        Tensors would go through /dev/shm, and hang once that is full.
        """
        arrays = {
            name: value.numpy() for name, value in vars(self).items() if _is_plain_tensor(value)
        }
        return {name: value for name, value in vars(self).items() if name not in arrays}, arrays

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, np.ndarray]]) -> None:
        vars(self).update(
            state[0], **{name: torch.from_numpy(array) for name, array in state[1].items()}
        )


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy to CUDA from ordinary memory would first wait for all the work that is queued there."""
    tensor = torch.from_numpy(array)
    return (
        tensor.pin_memory().to(device, non_blocking=True)
        if device.type == "cuda"
        else tensor.to(device)
    )
