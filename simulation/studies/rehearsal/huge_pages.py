"""Asks Linux to keep this process's heap in pages of 2 MB instead of 4 KB.

A fork copies an entry for each page, and its exit clears them again. Huge pages halve the time that
this takes, and a write still copies only 4 KB.
"""

import ctypes
import sys
from contextlib import suppress

import psutil

_MADV_COLLAPSE = 25  # Since Linux 6.1.


def use_huge_pages() -> None:
    """It is only advice. If it is refused, as by an older kernel, forks are slower."""
    if sys.platform == "linux":
        madvise = ctypes.CDLL(None).madvise
        madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
        with suppress(psutil.Error, OSError):
            for area in psutil.Process().memory_maps(grouped=False):
                # One that is mostly unused, such as a stack, would take far more memory than now.
                if area.path in ("[anon]", "[heap]") and area.rss > area.size / 2:
                    madvise(int(area.addr.partition("-")[0], 16), area.size, _MADV_COLLAPSE)
