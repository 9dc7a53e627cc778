"""Where a sentence ends."""

import numpy as np

from glan.kernels.arrays import I64, U32
from glan.kernels.compiling import inline, kernel


@inline
def _is_stop(code: int) -> bool:
    return bool(code in (33, 46, 63, 0x2026))  # ! . ? …


@inline
def _is_closer(code: int) -> bool:
    return bool(code in (34, 39, 41, 42, 93, 0x2019, 0x201D, 0x300D, 0x300F))  # quotes, brackets, *


@inline
def ends_sentence(codes: U32, end: int) -> bool:
    """Whether `codes[:end]` ends on a sentence, given that more follows. A list's "2." does not."""
    if codes[end - 1] in (0x3002, 0xFF01, 0xFF1F):  # full-width stops take no space after them
        return True
    if codes[end] > 32:
        return False
    last = end - 1
    while last > max(end - 4, 0) and _is_closer(codes[last]):
        last -= 1
    return (
        last > 0
        and _is_stop(codes[last])
        and not (codes[last] == 46 and 48 <= codes[last - 1] <= 57)
    )


@kernel
def _sentence_ends(codes: U32) -> I64:
    return np.array([end for end in range(1, len(codes)) if ends_sentence(codes, end)], np.int64)


def sentence_ends(text: str, start: int, end: int) -> list[int]:
    """Each position after `start`, up to `end`, at which a sentence ends."""
    codes = np.frombuffer(text[start : end + 1].encode("utf-32-le"), np.uint32)
    return (_sentence_ends(codes) + start).tolist()  # type: ignore[no-any-return]
