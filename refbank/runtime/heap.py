"""Keeping freed pictures in the process, where the C library can be asked to."""

import ctypes
import sys
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's names for them begin with M
_KEPT_BYTES, _LARGEST_BLOCK = 96 * 2**20, 16 * 2**20


def keep_freed_memory() -> None:
    """glibc hands each picture-sized block back to the kernel, which must clear it again for the next."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
            mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK)
            mallopt(_ARENA_MAX, 1)  # or what the reading threads have freed would serve no other thread
