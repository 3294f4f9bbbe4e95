"""Frozen linear layers in 8-bit integers while adapters train, for x86 CPUs that have no bfloat16.

Training moves the states, and gradients differ by orders of magnitude between tokens. So each token
has its own range here, and not a fixed one as in `int8.py`. The channels' steps are measured anew
from time to time, which also rounds the weights differently, so the adapters cannot learn one
rounding.
"""

import numpy as np
import torch
from numba import njit
from torch import Tensor

from taiyaku.encoders.int8 import channel_steps, integer_product, whole_weights

_CALLS_PER_ROUNDING = 64


@njit(cache=True, nogil=True, fastmath=True)
def _to_bytes(
    states: np.ndarray, centre: np.ndarray, gain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`[T, I]` floats to bytes about 128, and each row's unit `[T, 1]`."""
    whole = np.empty(states.shape, np.uint8)
    units = np.empty((len(states), 1), np.float32)
    row = np.empty(states.shape[1], np.float32)
    bits = row.view(np.int32)
    for token in range(len(states)):
        for column in range(len(row)):
            row[column] = (states[token, column] - centre[column]) * gain[column]
        # Sizes are compared as integers, which the compiler can vectorise.
        top = np.int32(0)
        for column in range(len(row)):
            top = max(top, np.int32(bits[column] & 0x7FFFFFFF))
        unit = np.int32(top).view(np.float32) / np.float32(127) + np.float32(1e-30)
        units[token, 0] = unit
        inverse = np.float32(1) / unit
        for column in range(len(row)):
            whole[token, column] = np.int32(row[column] * inverse + np.float32(128.5))
    return whole, units


class RoundedLinear:
    """Float32 `[T, I]` to `[T, O]`. Without a `bias` it takes gradients, which are not centred."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight = weight.detach()
        self.bias = bias
        self.calls = 0

    def _round(self, states: Tensor) -> None:
        centre = states.mean(0) * (self.bias is not None)
        radius = (states - centre).abs().amax(0)
        step = channel_steps((radius / radius.median().clamp(min=1e-30)).clamp(min=1), self.weight)
        whole, scales = whole_weights(self.weight * step)
        self.multiply = integer_product(whole.to(torch.int8), scales)
        self.centre = centre.numpy()
        self.gain = (1 / step).numpy()
        self.shift = self.weight @ centre + (0 if self.bias is None else self.bias)

    def __call__(self, states: Tensor) -> Tensor:
        states = states.detach()
        if self.calls % _CALLS_PER_ROUNDING == 0:
            self._round(states)
        self.calls += 1
        whole, units = _to_bytes(states.numpy(), self.centre, self.gain)
        output = self.multiply(whole, torch.float32)
        return torch.addcmul(self.shift, output, torch.from_numpy(units), out=output)
