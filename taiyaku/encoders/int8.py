"""Linear layers in 8-bit integers on x86 CPUs, with ranges fixed in advance on a calibration text.

One range for a whole input costs much accuracy, because a few of an encoder's channels are far
larger than the rest. Here each channel has its own centre and step, which are folded into the
weights (SmoothQuant, Xiao et al.). Ranges do not depend on the batch, so neither does a sentence's
rounding.
"""

from collections.abc import Callable

import numpy as np
import torch
from numba import njit
from torch import Tensor

from taiyaku.encoders.hardware import cpu_has

# Other text exceeds the calibration text's range a little.
_MARGIN = 1.2
_LOWEST_GELU = -0.17
_LEAST_GELU_RANGE = 2.0
# This many of GELU's units, which can reach a hundred times the others, stay in floats.
_OUTLIERS = 32


@njit(cache=True, nogil=True, fastmath=True)
def _to_bytes(bits: np.ndarray, shift: int, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """`[T, I]` floats to bytes in one pass, ten times as fast as torch's four.

    A bfloat16 is half a float32.
    """
    whole = np.empty(bits.shape, np.uint8)
    for row in range(bits.shape[0]):
        for column in range(bits.shape[1]):
            value = np.int32(np.int32(bits[row, column]) << shift).view(np.float32)
            value = value * gain[column] + offset[column]
            whole[row, column] = np.int32(min(max(value, np.float32(0)), np.float32(255)))
    return whole


def channel_steps(radius: Tensor, weight: Tensor) -> Tensor:
    """`[I]`, up to a factor. The root shares a channel's excess between input and weights."""
    sizes = weight.norm(dim=0)
    least = 0.1 * float(sizes.mean()) + 1e-9
    return (radius / sizes.clamp(min=least)).sqrt()


def whole_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """`[O, I]` as whole numbers, and each row's unit."""
    # Without VNNI, two terms are added in 16 bits, which full 8-bit weights would overflow.
    scales = weight.abs().amax(1).clamp(min=1e-12) / (127 if cpu_has("avx512_vnni") else 63)
    return (weight / scales[:, None]).round(), scales


def quantized(weight: Tensor, bias: Tensor, inputs: Tensor, after_gelu: bool) -> dict[str, Tensor]:
    """The tables of an `int8_linear` for `weight` `[O, I]`, given typical `inputs` `[T, I]`."""
    tables = {}
    dtype = inputs.dtype
    inputs = inputs.float()
    low, high = inputs.aminmax(dim=0)
    if after_gelu:
        outliers = high.topk(min(_OUTLIERS, len(high) // 2)).indices
        tables = {"outliers": outliers, "outlier_weight": weight[:, outliers].T.to(dtype)}
        weight = weight.index_fill(1, outliers, 0)
        # A unit that is silent on the calibration text still fires on other text.
        low = torch.full_like(low, _LOWEST_GELU)
        high = high.index_fill(0, outliers, 0).clamp(min=_LEAST_GELU_RANGE)
    radius = ((high - low) / 2 * _MARGIN).clamp(min=1e-2)
    step = channel_steps(radius, weight)
    step *= (radius / step).max() / 127
    # Most of GELU's outputs are zero, which must stay exact.
    centre = (128 - (-_LOWEST_GELU / step).ceil()) * step if after_gelu else (low + high) / 2
    whole, scales = whole_weights(weight * step)
    mean = inputs.mean(0)
    return tables | {
        "gain": 1 / step,
        "offset": 128.5 - centre / step,
        "weight": whole.to(torch.int8),
        "scales": scales,
        # The bias takes up the centres, and the mean error of rounding the weights.
        "bias": bias + weight @ mean - whole @ ((mean - centre) / step) * scales,
    }


def integer_product(
    weight: Tensor, scales: Tensor, bias: Tensor | None = None, gelu: bool = False
) -> Callable[[np.ndarray, torch.dtype], Tensor]:
    """From bytes `[T, I]` about 128 to `[T, O]`, by `whole_weights` and their units."""
    packed = torch.ops.onednn.qlinear_prepack(weight.contiguous(), None)
    layer = packed, scales, torch.zeros_like(scales).long(), bias
    activation = "gelu" if gelu else "none"
    return lambda states, dtype: torch.ops.onednn.qlinear_pointwise(
        torch.from_numpy(states), 1.0, 128, *layer, 1.0, 0, dtype, activation, [], "none"
    )


def int8_linear(tables: dict[str, Tensor], gelu: bool) -> Callable[[Tensor], Tensor]:
    """A linear layer from the `tables` of `quantized`. Its output has its input's type."""
    multiply = integer_product(tables["weight"], tables["scales"], tables["bias"], gelu)
    gain = tables["gain"].numpy()
    offset = tables["offset"].numpy()
    outliers = tables.get("outliers")
    outlier_weight = tables.get("outlier_weight")

    def linear(states: Tensor) -> Tensor:
        kind, shift = (torch.int16, 16) if states.dtype == torch.bfloat16 else (torch.int32, 0)
        bits = states.contiguous().view(kind).numpy()
        output = multiply(_to_bytes(bits, shift, gain, offset), states.dtype)
        if outlier_weight is None:
            return output
        return output.addmm_(states[:, outliers], outlier_weight)

    return linear
