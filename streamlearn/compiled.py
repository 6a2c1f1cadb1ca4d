"""The one way that this project compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# NaN marks a missing reading, so the no-NaN and no-infinity flags must stay out.
_FAST_MATH = {"arcp", "contract", "afn", "nsz", "reassoc"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, brief: bool) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, brief: bool = False) -> Any:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    A `brief` one keeps the GIL: waking another thread would take longer than it does.

    A kernel is inlined in those that call it. Otherwise they would share whichever copy was loaded
    first, and the last digits of a result would depend on what had been cached.
    """
    compile_ = numba.njit(
        cache=True, nogil=not brief, fastmath=_FAST_MATH, error_model="numpy", forceinline=True
    )
    return compile_(function) if function else compile_
