"""What every numba kernel shares: the decorators, array types and a few machine instructions."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import xxhash
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from glan.files import cache_folder

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@cache
def _cache_folder(package: str) -> str:
    """numba checks only a kernel's own file, so it would miss a change to one that it calls."""
    root = Path(__file__).parent
    paths = sorted({*root.glob("*.py"), *root.glob("text/*.py"), *root.glob(f"{package}/**/*.py")})
    sources = (path.read_bytes() for path in paths)
    compiled = b"".join(source for source in sources if b"@kernel" in source or b"numba" in source)
    return str(cache_folder("kernels") / xxhash.xxh3_64_hexdigest(compiled))


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code in the user's cache."""
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = users_choice or _cache_folder(function.__module__.split(".")[1])
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_choice


def inline(function: Function) -> Function:
    """A leaf that allocates nothing. Without reference counts, LLVM folds it into its caller."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, error_model="numpy")(function))


def _popcount(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit


def _word_at(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return numba.uint64(array, numba.int64), emit


popcount: Callable[[Any], int] = intrinsic(_popcount)
word_at: Callable[[Array, int], Any] = intrinsic(_word_at)
"""The eight bytes at an index, unaligned and unchecked."""

i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
u64: Callable[[Any], Any] = np.uint64
"""Also used on indexes in hot loops, where it spares numba's test for a negative one."""


@inline
def mix(word: Any) -> Any:
    """Spreads a 64-bit word over all its bits. One-to-one, and zero stays zero."""
    word = (word ^ (word >> u64(31))) * GOLDEN
    return word ^ (word >> u64(29))


@inline
def power_of_two(least: int) -> int:
    size = 1
    while size < least:
        size *= 2
    return size


@inline
def slot_of(keys: Array, key: Any) -> Any:
    """Where a non-zero key is, or would go, in a power-of-two table that is never full."""
    mask = u64(len(keys) - 1)
    slot = ((key ^ (key >> u64(29))) * GOLDEN >> u64(32)) & mask
    while min(keys[slot], keys[slot] ^ key) != 0:  # one rare branch: neither free nor the key's
        slot = (slot + u64(1)) & mask
    return slot


@kernel
def number_keys(keys: Array) -> tuple[Array, Array, Array]:
    """A table of the distinct non-zero keys, each slot's number or -1, and each key's number."""
    table, numbers = np.zeros(1024, np.uint64), np.full(1024, -1, np.int32)
    numbered, count = np.empty(len(keys), np.int32), 0
    for i, key in enumerate(keys):
        if 4 * count > len(table):  # mostly empty, since most look-ups are misses
            old, old_numbers = table, numbers
            table, numbers = np.zeros(2 * len(old), np.uint64), np.full(2 * len(old), -1, np.int32)
            for held in np.flatnonzero(old):
                slot = slot_of(table, old[held])
                table[slot], numbers[slot] = old[held], old_numbers[held]
        slot = slot_of(table, key)
        if table[slot] == 0 and key != 0:
            table[slot], numbers[slot] = key, count
            count += 1
        numbered[i] = numbers[slot]
    return table, numbers, numbered


def offsets_of(sizes: Array) -> Array:
    """Where each of these consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def owners_of(offsets: Array) -> Array:
    """For each element, the run that holds it."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
