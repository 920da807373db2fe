"""Keep freed batches' memory for the next batch."""

import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@cache
def reuse_large_blocks() -> None:
    """By default glibc gives each large block back to the kernel, and faulting it in again is a quarter of a load."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 96 << 20)
