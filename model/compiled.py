"""Compile a function with numba, or leave it as Python where numba is absent."""

from collections.abc import Callable
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Kernels are serial and release the GIL: numba's parallel mode is unsafe between threads."""
    try:
        from numba import njit
    except ImportError:
        return function
    try:
        return cast(Function, njit(nogil=True, cache=True)(function))
    except RuntimeError:  # no writable cache directory
        return cast(Function, njit(nogil=True)(function))
