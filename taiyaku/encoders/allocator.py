"""Keeping a step's memory for the next one."""

import ctypes
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def keep_freed_memory() -> None:
    """Stop glibc from handing a step's tensors back to the kernel, only to fault them in again.

    On a CPU those faults are a quarter of a step. 32 MiB is the largest block that glibc will keep.
    It changes the whole process, so only our own programs call it.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
