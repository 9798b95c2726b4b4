"""How kernels are compiled, and how their state is laid out.

State is a numpy record. Its arrays have sizes known at compile time, so loops over them
vectorise, and a whole engine passes into numba as one pointer.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np

from rtcue.core.kernel_cache import KernelCache, cache_folder

Record: TypeAlias = Any
"""One element of a structured array. Kernels read `record.field`, Python `record["field"]`."""
Floats: TypeAlias = np.ndarray

f32 = np.float32

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    # Reordering lets sums vectorise. The flags that assume finite values stay off, because the
    # intake has to see NaN.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Without numba's allocator, a kernel that allocates does not compile.
    "_nrt": False,
}

CACHE_FOLDER = cache_folder()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = KernelCache(CACHE_FOLDER, function)
    return dispatcher


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that only other kernels call. It compiles sooner and may return lanes."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A part of one kernel. Were it a kernel itself, all that it calls would be optimised again."""
    return numba.njit(inline="always")(function)


def layout(**fields: Any) -> np.dtype:
    """A record type. Each value is a type, or a (type, shape) pair."""
    return np.dtype(list(fields.items()), align=True)


def new_record(dtype: np.dtype) -> Record:
    """A record of zeros."""
    return np.zeros(1, dtype)[0]
