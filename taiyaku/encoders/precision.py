"""Choosing a device and a number format from the hardware."""

import torch


def fastest_dtype(device_type: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device_type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def has_x86_kernels(device: torch.device) -> bool:
    """Whether oneDNN's prepacked products, in floats and in 8-bit integers, run on `device`."""
    vectors = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and vectors and torch.backends.mkldnn.is_available()


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
