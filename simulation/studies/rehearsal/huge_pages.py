"""Asks Linux to keep this process's heap in pages of 2 MB instead of 4 KB.

A fork copies an entry for each page, and its exit clears them again. That takes 7 ms for a cluster
of 1,000 nodes, and half as long with huge pages. A write still copies only 4 KB.
"""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

_MADV_COLLAPSE = 25  # Since Linux 6.1.
_HUGE_PAGE_BYTES = 2 * 1024**2


def use_huge_pages() -> None:
    """It is only advice. If it is refused, as by an older kernel, forks are slower."""
    if sys.platform == "linux":
        with suppress(OSError):
            madvise = ctypes.CDLL(None).madvise
            madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
            for start, end in _heap_ranges():
                madvise(start, end - start, _MADV_COLLAPSE)


def _heap_ranges() -> list[tuple[int, int]]:
    ranges = []
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, access, _offset, _device, _inode, *name = line.split()
        start, end = (int(each, 16) for each in addresses.split(b"-"))
        if access == b"rw-p" and name in ([], [b"[heap]"]) and end - start >= _HUGE_PAGE_BYTES:
            ranges.append((start, end))
    return ranges
