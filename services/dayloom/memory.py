"""Keeps glibc's allocator from holding on to memory that a long-lived process no longer uses."""

import ctypes
import platform

_M_ARENA_MAX = -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Otherwise threads get heaps of their own, each of which creeps up to its worst case and stays there."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
