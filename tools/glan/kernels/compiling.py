"""The decorators that turn a function into machine code."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash

from glan.files import cache_folder
from glan.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_folder(package: str) -> str:
    """A folder named after every source file that a kernel of this package may call.

    numba checks only a kernel's own file, so it would miss a change to another.
    """
    root = Path(__file__).parents[1]
    patterns = ("kernels/*.py", "text/*.py", f"{package}/**/*.py")
    paths = sorted({path for pattern in patterns for path in root.glob(pattern)})
    sources = (path.read_bytes() for path in paths)
    compiled = b"".join(s for s in sources if b"glan.kernels.compiling" in s or b"numba" in s)
    digest = xxhash.xxh3_64_hexdigest(compiled, seed=bool(numba.config.BOUNDSCHECK))
    return str(cache_folder("kernels") / digest)


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code in the user's cache."""
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = users_choice or _cache_folder(function.__module__.split(".")[1])
    try:
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
        compiled._cache = KernelCache(function)
        return cast(Function, compiled)
    finally:
        numba.config.CACHE_DIR = users_choice


def _refuse_call(*arguments: object) -> None:
    raise TypeError("Only a kernel can call this function.")


def _helper(function: Function, **options: object) -> Function:
    """Without the wrapper through which Python would call it, which takes longest to compile."""
    options |= {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    # numba would follow a null pointer in place of that wrapper.
    compiled._insert = lambda *_: None
    compiled._compile_for_args = _refuse_call
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """A helper that only kernels call. Its code is kept with theirs."""
    return _helper(function)


def inline(function: Function) -> Function:
    """A helper that allocates nothing. Without reference counts, LLVM folds it into its caller."""
    return _helper(function, _nrt=False, forceinline=True)


def inline_sum(function: Function) -> Function:
    """`inline`, for a sum of floats that may be taken in any order, and so in SIMD lanes."""
    return _helper(function, _nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
