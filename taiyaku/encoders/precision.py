"""Choosing a number format from the hardware."""

import torch


def fastest_dtype(device_type: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device_type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32
