"""Telling glibc's malloc when to keep freed memory. Elsewhere than on Linux this does nothing."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
# Options of mallopt(3), and the values that malloc reaches by itself once it has seen large blocks.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_USUAL = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25, _MMAP_MAX: 2**16}


def trim() -> None:
    """Give freed memory back to the system. Each thread's heap would keep its own. It blocks."""
    if _LIBC:
        _LIBC.malloc_trim(0)


@contextmanager
def reusable() -> Iterator[None]:
    """What is allocated here stays in the heap when it is freed, until `as_usual`."""
    _set({_TRIM_THRESHOLD: 2**31 - 1, _MMAP_MAX: 0})
    try:
        yield
    finally:
        _set({_MMAP_MAX: _USUAL[_MMAP_MAX]})


def as_usual() -> None:
    _set(_USUAL)


def _set(options: dict[int, int]) -> None:
    if _LIBC:
        for option, value in options.items():
            _LIBC.mallopt(option, value)
