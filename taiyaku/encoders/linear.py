"""Linear layers whose own weights do not change: laid out once for a CPU, or merged with their
adapters for a GPU.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.hardware import cpu_has, has_x86_kernels, without_autocast

Function = Callable[[Tensor], Tensor]


def constant_linear(weight: Tensor, bias: Tensor | None, gelu: bool = False) -> Function:
    """On x86 the weight is reordered for oneDNN once, not on each call, and GELU runs inside the
    multiplication.
    """
    native = weight.dtype == torch.float32 or (
        weight.dtype == torch.bfloat16 and cpu_has("avx512_bf16")
    )
    if native and has_x86_kernels(weight.device):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        activation: tuple[str, list, str] = ("gelu", [], "none") if gelu else ("none", [], "")
        return lambda states: torch.ops.mkldnn._linear_pointwise(states, packed, bias, *activation)
    return lambda states: (
        F.gelu(F.linear(states, weight, bias)) if gelu else F.linear(states, weight, bias)
    )


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, there: Function, back: Function) -> Tensor:
        context.back = back
        return there(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return context.back(gradients[0].contiguous()), None, None


_prepared: WeakKeyDictionary[nn.Linear, tuple[object, Function, Function]] = WeakKeyDictionary()
_in_integers: WeakSet[nn.Linear] = WeakSet()


def train_in_integers(encoder: nn.Module) -> None:
    """Let its frozen linear layers multiply in 8-bit integers wherever they would in float32 on an
    x86 CPU.
    """
    _in_integers.update(module for module in encoder.modules() if isinstance(module, nn.Linear))


def _frozen(linear: nn.Linear, states: Tensor) -> Tensor:
    state = states.dtype, linear.weight.data_ptr(), linear.weight._version, linear.bias._version
    if linear not in _prepared or _prepared[linear][0] != state:
        weight = linear.weight.to(states.dtype)
        bias = linear.bias.to(states.dtype)
        make: Callable[[Tensor, Tensor | None], Function] = constant_linear
        if (
            linear in _in_integers
            and states.dtype == torch.float32
            and has_x86_kernels(states.device)
        ):
            from taiyaku.encoders.int8_training import RoundedLinear

            make = RoundedLinear
        _prepared[linear] = state, make(weight, bias), make(weight.T.contiguous(), None)
    return _Frozen.apply(states.contiguous(), *_prepared[linear][1:])


def _quickly(module: Any, states: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu"):
        states = states.to(torch.get_autocast_dtype("cpu"))
    if isinstance(module, nn.Linear):
        return _frozen(module, states)
    (down,) = module.lora_A.values()
    (up,) = module.lora_B.values()
    return _frozen(module.base_layer, states).addmm_(down(states), up.weight.T.to(states.dtype))


def training_linear(module: Any) -> Function:
    """A linear layer, or one with an adapter.

    A CPU trains through a frozen one a quarter faster this way.
    """
    if module.weight.requires_grad or not module.weight.is_cpu or not torch.is_grad_enabled():
        return module
    return partial(_quickly, module)


def merged_weight(module: Any) -> Tensor:
    """A linear layer's weight with its adapter, if it has one.

    In half precision, a young adapter would round away.
    """
    if not hasattr(module, "lora_A"):
        return module.weight
    (down,) = module.lora_A.values()
    (up,) = module.lora_B.values()
    with without_autocast(down.weight.device):
        return torch.addmm(module.weight, up.weight, down.weight)


def merged_linear(module: Any) -> Function:
    """A linear layer, or one with an adapter in half as many operations.

    Their number is what slows a GPU.
    """
    if not hasattr(module, "lora_A"):
        return module
    return lambda states: F.linear(states, merged_weight(module), module.bias)
