"""Choosing a device, a number format and a compute path from the hardware."""

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import torch

from taiyaku.errors import TaiyakuError

ComputePath = Literal["cpu", "gpu"]
"""The CPU path does the least arithmetic.

The GPU path issues the fewest operations, and never waits for a result.
"""
_FIRST_WITH_BFLOAT16 = (8, 0)


def takes_gpu_path(forced: ComputePath | None, device: torch.device) -> bool:
    return forced == "gpu" if forced else device.type != "cpu"


def cpu_has(feature: Literal["avx512_bf16", "avx512_vnni"]) -> bool:
    """Older versions of torch tell this only privately.

    If neither way is there, the feature is not used.
    """
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(feature))
    private = {"avx512_bf16": "_is_avx512_bf16_supported", "avx512_vnni": "_is_vnni_supported"}[
        feature
    ]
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
    vectors = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    operators = {
        "mkldnn": ("_reorder_linear_weight", "_linear_pointwise"),
        "onednn": ("qlinear_prepack", "qlinear_pointwise"),
    }
    present = all(
        hasattr(getattr(torch.ops, group), name)
        for group, names in operators.items()
        for name in names
    )
    return device.type == "cpu" and vectors and torch.backends.mkldnn.is_available() and present


def check_kernels(device: torch.device) -> None:
    """Refuse a GPU that this build of torch has no code for.

    It would fail at its first operation, or much later.
    """
    if device.type != "cuda":
        return
    own = torch.cuda.get_device_capability(device)
    names = " ".join(torch.cuda.get_arch_list())
    built = [
        (kind, (int(major), int(minor)))
        for kind, major, minor in re.findall(r"([a-z]+)_(\d+)(\d)", names)
    ]
    # Machine code runs on later GPUs of its own generation, and intermediate code on every later
    # one.
    if built and not any(
        version <= own and (kind == "compute" or version[0] == own[0]) for kind, version in built
    ):
        raise TaiyakuError(
            f"This build of torch has no kernels for the GPU, whose compute capability is {own[0]}.{own[1]}. Install "
            "one that has from https://pytorch.org/get-started/locally/, such as the CUDA 12.6 build for a V100, or "
            "use the CPU with --device cpu or --trainer.accelerator cpu."
        )


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The device of this `name`, once it is known to work.

    Without a name it is a GPU, if there is one.
    """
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
    check_kernels(device)
    return device


def without_autocast(device: torch.device) -> AbstractContextManager:
    return (
        torch.autocast(device.type, enabled=False)
        if torch.amp.is_autocast_available(device.type)
        else nullcontext()
    )
