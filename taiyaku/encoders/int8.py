"""Linear layers in 8-bit integers on x86 CPUs, with ranges fixed in advance on a calibration text.

One range for a whole input costs much accuracy, because a few of an encoder's channels are far
larger than the rest. Here each channel has its own centre and step, which are folded into the
weights (SmoothQuant, Xiao et al.). Ranges do not depend on the batch, so neither does a sentence's
rounding.
"""

import numpy as np
import torch
from numba import njit, types
from numba.extending import intrinsic
from torch import Tensor

from taiyaku.encoders.hardware import cpu_has

# Other text exceeds the calibration text's range a little.
_MARGIN = 1.2
_LOWEST_GELU = -0.17
_LEAST_GELU_RANGE = 2.0
# This many of GELU's units, which can reach a hundred times the others, stay in floats.
_OUTLIERS = 32


@intrinsic
def _float_of_bits(context, bits):  # type: ignore[no-untyped-def]
    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        return builder.bitcast(arguments[0], context.get_value_type(types.float32))

    return types.float32(types.int32), generate


@njit(cache=True, nogil=True, fastmath=True)
def _to_bytes(bits: np.ndarray, shift: int, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """`[T, I]` floats to bytes in one pass, ten times as fast as torch's four.

    A bfloat16 is half a float32.
    """
    whole = np.empty(bits.shape, np.uint8)
    for row in range(bits.shape[0]):
        for column in range(bits.shape[1]):
            value: float = _float_of_bits(np.int32(np.int32(bits[row, column]) << shift))  # type: ignore[call-arg]
            value = value * gain[column] + offset[column]
            whole[row, column] = np.int32(min(max(value, np.float32(0)), np.float32(255)))
    return whole


def channel_steps(radius: Tensor, weight: Tensor) -> Tensor:
    """`[I]`, up to a factor.

    The square root shares a channel's excess evenly between the input and the weights.
    """
    sizes = weight.norm(dim=0)
    return (radius / sizes.clamp(min=0.1 * float(sizes.mean()) + 1e-9)).sqrt()


def whole_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """`[O, I]` as whole numbers, and each row's unit."""
    # Without VNNI, two terms are added in 16 bits, which full 8-bit weights would overflow.
    scales = weight.abs().amax(1).clamp(min=1e-12) / (127 if cpu_has("avx512_vnni") else 63)
    return (weight / scales[:, None]).round(), scales


def quantized(weight: Tensor, bias: Tensor, inputs: Tensor, after_gelu: bool) -> dict[str, Tensor]:
    """The tables of an `Int8Linear` for `weight` `[O, I]`, given typical `inputs` `[T, I]` of the
    type it will get.
    """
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
    (whole, scales) = whole_weights(weight * step)
    mean = inputs.mean(0)
    return tables | {
        "gain": 1 / step,
        "offset": 128.5 - centre / step,
        "weight": whole.to(torch.int8),
        "scales": scales,
        # The bias takes up the centres, and the mean error of rounding the weights.
        "bias": bias + weight @ mean - whole @ ((mean - centre) / step) * scales,
    }


class Int8Linear:
    """A linear layer from the `tables` of `quantized`. Its output has its input's type."""

    def __init__(self, tables: dict[str, Tensor], gelu: bool) -> None:
        self.gain = tables["gain"].numpy()
        self.offset = tables["offset"].numpy()
        self.weight = torch.ops.onednn.qlinear_prepack(tables["weight"], None)
        self.scales = tables["scales"]
        self.bias = tables["bias"]
        self.zeros = torch.zeros(len(self.scales), dtype=torch.long)
        self.outliers = tables.get("outliers")
        self.outlier_weight = tables.get("outlier_weight")
        self.activation: tuple[str, list, str] = ("gelu", [], "none") if gelu else ("none", [], "")

    def __call__(self, states: Tensor) -> Tensor:
        kind, shift = (torch.int16, 16) if states.dtype == torch.bfloat16 else (torch.int32, 0)
        whole = torch.from_numpy(
            _to_bytes(states.contiguous().view(kind).numpy(), shift, self.gain, self.offset)
        )
        output = torch.ops.onednn.qlinear_pointwise(
            whole,
            1.0,
            128,
            self.weight,
            self.scales,
            self.zeros,
            self.bias,
            1.0,
            0,
            states.dtype,
            *self.activation,
        )
        return (
            output
            if self.outliers is None
            else output.addmm_(states[:, self.outliers], self.outlier_weight)
        )
