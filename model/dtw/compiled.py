"""Compile a function with numba, or leave it as Python where numba is absent."""

from collections.abc import Callable
from functools import partial
from typing import cast


def compiled[Function: Callable](function: Function) -> Function:
    """Kernels are serial and release the GIL: numba's parallel mode is unsafe between threads.

    A kernel that serves requests calls no kernel of another file. numba's cache notices changes
    to the caller's own file alone, so after an update it would run the old code on new arrays.
    """
    try:
        from numba import njit
    except ImportError:
        return function
    # A test for division by zero would keep a loop out of vector registers.
    jit = partial(njit, nogil=True, error_model="numpy", fastmath={"contract"})
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # no writable cache directory
        return cast(Function, jit()(function))
