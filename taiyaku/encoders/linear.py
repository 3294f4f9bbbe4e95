"""Linear layers with fixed weights: laid out once for a CPU, or merged with adapters for a GPU."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.hardware import fastest_dtype, has_x86_kernels, without_autocast

Function = Callable[[Tensor], Tensor]


def constant_linear(weight: Tensor, bias: Tensor | None, gelu: bool = False) -> Function:
    """On x86 the weight is reordered for oneDNN once, and GELU runs inside the multiplication."""
    if has_x86_kernels(weight.device) and weight.dtype in (torch.float32, fastest_dtype("cpu")):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        activation = "gelu" if gelu else "none"
        multiply = torch.ops.mkldnn._linear_pointwise
        return lambda states: multiply(states, packed, bias, activation, [], "none")
    linear = partial(F.linear, weight=weight, bias=bias)
    return (lambda states: F.gelu(linear(states))) if gelu else linear


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, there: Function, back: Function) -> Tensor:
        context.back = back
        return there(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return context.back(gradients[0].contiguous()), None, None


# For each frozen layer: what tells its weights' state, and its product forwards and backwards.
_prepared: WeakKeyDictionary[nn.Linear, tuple[object, Function, Function]] = WeakKeyDictionary()
_in_integers: WeakSet[nn.Module] = WeakSet()


def train_in_integers(encoder: nn.Module) -> None:
    """On an x86 CPU, let its frozen linear layers multiply in 8-bit integers and not in float32."""
    _in_integers.update(encoder.modules())


def _frozen(linear: nn.Linear, states: Tensor) -> Tensor:
    dtype = states.dtype
    state = dtype, linear.weight.data_ptr(), linear.weight._version, linear.bias._version
    if linear not in _prepared or _prepared[linear][0] != state:
        make: Callable[..., Function] = constant_linear
        if linear in _in_integers and dtype == torch.float32 and has_x86_kernels(states.device):
            from taiyaku.encoders.int8_training import RoundedLinear

            make = RoundedLinear
        weight = linear.weight.to(dtype)
        there = make(weight, linear.bias.to(dtype))
        _prepared[linear] = state, there, make(weight.T.contiguous(), None)
    return _Frozen.apply(states.contiguous(), *_prepared[linear][1:])


def training_linear(module: Any) -> Function:
    """A linear layer with any adapter. If it is frozen, a CPU trains a quarter faster this way."""
    if module.weight.requires_grad or not module.weight.is_cpu or not torch.is_grad_enabled():
        return module

    def linear(states: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            states = states.to(torch.get_autocast_dtype("cpu"))
        if isinstance(module, nn.Linear):
            return _frozen(module, states)
        up = module.lora_B.default.weight.T.to(states.dtype)
        return _frozen(module.base_layer, states).addmm_(module.lora_A.default(states), up)

    return linear


def _merged_weight(module: Any) -> Tensor:
    """W + B A, with autocast off: in half precision, a young adapter would round away."""
    if not hasattr(module, "lora_A"):
        return module.weight
    with without_autocast(module.weight.device):
        return module.weight.addmm(module.lora_B.default.weight, module.lora_A.default.weight)


def merged_linear(module: Any) -> Function:
    """A linear layer, or one with an adapter in half the operations, whose number slows a GPU."""
    if not hasattr(module, "lora_A"):
        return module
    return lambda states: F.linear(states, _merged_weight(module), module.bias)


def fused(linears: Sequence[nn.Linear]) -> tuple[Tensor, Tensor]:
    """The weight and bias of one linear layer that gives the outputs of all."""
    weight = torch.cat(list(map(_merged_weight, linears)))
    return weight, torch.cat([linear.bias for linear in linears])
