"""Choosing a device, a number format and a compute path from the hardware."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import torch

ComputePath = Literal["cpu", "gpu"]
"""The CPU path does the least arithmetic. The GPU path issues the fewest operations, and never waits for a result."""


def takes_gpu_path(forced: ComputePath | None, device: torch.device) -> bool:
    return forced == "gpu" if forced else device.type != "cpu"


def cpu_has(feature: Literal["avx512_bf16", "avx512_vnni"]) -> bool:
    """Older versions of torch tell this only privately. If neither way is there, the feature is not used."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(feature))
    private = {"avx512_bf16": "_is_avx512_bf16_supported", "avx512_vnni": "_is_vnni_supported"}[feature]
    return getattr(torch.cpu, private, bool)()


def fastest_dtype(device_type: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device_type == "cpu" and cpu_has("avx512_bf16") else torch.float32


def has_x86_kernels(device: torch.device) -> bool:
    """Whether oneDNN's prepacked linear layers run on `device`. They are private to torch; `F.linear` stands in."""
    vectors = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    operators = {
        "mkldnn": ("_reorder_linear_weight", "_linear_pointwise"),
        "onednn": ("qlinear_prepack", "qlinear_pointwise"),
    }
    present = all(hasattr(getattr(torch.ops, group), name) for group, names in operators.items() for name in names)
    return device.type == "cpu" and vectors and torch.backends.mkldnn.is_available() and present


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def without_autocast(device: torch.device) -> AbstractContextManager:
    return torch.autocast(device.type, enabled=False) if torch.amp.is_autocast_available(device.type) else nullcontext()
