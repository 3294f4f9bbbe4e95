"""Choosing a device, a number format and a compute path from the hardware."""

import re
from contextlib import AbstractContextManager, nullcontext, suppress
from operator import attrgetter
from typing import Literal

import torch

from taiyaku.errors import TaiyakuError

ComputePath = Literal["cpu", "gpu"]
"""The CPU path does the least arithmetic. The GPU path issues the fewest operations, and never
waits for a result."""
_FIRST_WITH_BFLOAT16 = (8, 0)
_PRIVATE_OPERATORS = attrgetter(
    "mkldnn._reorder_linear_weight",
    "mkldnn._linear_pointwise",
    "onednn.qlinear_prepack",
    "onednn.qlinear_pointwise",
)


def takes_gpu_path(forced: ComputePath | None, device: torch.device) -> bool:
    return forced == "gpu" if forced else device.type != "cpu"


def cpu_has(feature: Literal["avx512_bf16", "avx512_vnni"]) -> bool:
    """Older versions of torch tell this only privately. Without either way, the answer is no."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(feature))
    private = "_is_vnni_supported" if "vnni" in feature else "_is_avx512_bf16_supported"
    return getattr(torch.cpu, private, bool)()


def fastest_dtype(device: str | torch.device) -> torch.dtype:
    """bfloat16 where this very device multiplies in it. Emulated, it is slower than float32."""
    device = torch.device(device)
    if device.type == "cuda":
        is_native = (
            torch.version.hip or torch.cuda.get_device_capability(device) >= _FIRST_WITH_BFLOAT16
        )
        return torch.bfloat16 if is_native else torch.float16
    return torch.bfloat16 if device.type == "cpu" and cpu_has("avx512_bf16") else torch.float32


def fastest_autocast(device: torch.device) -> AbstractContextManager:
    dtype = fastest_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def has_x86_kernels(device: torch.device) -> bool:
    """Whether oneDNN's prepacked linear layers run on `device`.

    They are private to torch; `F.linear` stands in.
    """
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        with suppress(AttributeError):
            _PRIVATE_OPERATORS(torch.ops)
            return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return False


def _check_kernels(gpu: torch.device) -> None:
    """Refuse a GPU that torch has no code for. It would fail at its first operation, or later."""
    major, minor = capability = torch.cuda.get_device_capability(gpu)
    # Machine code runs on later GPUs of its own generation, and intermediate code on all of them.
    usable = [
        divmod(int(number), 10) <= capability and (kind == "compute" or int(number) // 10 == major)
        for kind, number in re.findall("([a-z]+)_([0-9]+)", " ".join(torch.cuda.get_arch_list()))
    ]
    if usable and not any(usable):
        raise TaiyakuError(
            "This build of torch has no kernels for the GPU, whose compute capability is "
            f"{major}.{minor}. Install one that has from https://pytorch.org/get-started/locally/, "
            "such as the CUDA 12.6 build for a V100, or use the CPU with --device cpu or "
            "--trainer.accelerator cpu."
        )


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device of this `name`, once it is known to work. By default a GPU, if any."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise TaiyakuError(
            f"The device is cpu, cuda or a GPU's number, as in cuda:1, and not {name!r}."
        ) from None
    backend = getattr(torch, device.type, None)
    count = backend.device_count() if backend and backend.is_available() else 0
    if (device.index or 0) >= count:
        raise TaiyakuError(
            f"There is no device {device}: torch finds {count} of that kind. Name another."
        )
    if device.type == "cuda":
        _check_kernels(device)
    return device


def without_autocast(device: torch.device) -> AbstractContextManager:
    if torch.amp.is_autocast_available(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()
