"""Machine code for the loops that every message runs through."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def compiled(function: F) -> F:
    """Compile on the first call, keep the code on disk, and run without the interpreter's lock.

    The function may use only functions and constants of its own file, since numba looks no further
    to see whether the code on disk is stale. It checks no index. The compiler chooses the order of
    a sum, once, so a row's digits do not depend on the other rows.
    """
    reordering = {"reassoc", "contract", "nsz"}
    dispatcher: Any = numba.njit(nogil=True, fastmath=reordering, error_model="numpy")(function)
    with suppress(RuntimeError):  # There is no folder to write to, as in a read-only container.
        dispatcher.enable_caching()
    return cast(F, dispatcher)
