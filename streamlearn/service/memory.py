"""Gives freed memory back to the system."""

import ctypes

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_memory() -> None:
    """glibc would keep a job's working memory, which is half of all, until the next job."""
    if _TRIM:
        _TRIM(0)
