"""Whether texts are UTF-8. With Arrow's own check, a command takes a fifth longer on Korean."""

from typing import Any

import numpy as np

from glan.kernels.arrays import U8, Bools
from glan.kernels.compiling import inline, kernel
from glan.text.texts import Texts


@inline
def _misplaced(third_last: int, second_last: int, last: int, byte: int) -> bool:
    """Whether a byte cannot follow those three (Unicode standard, table 3-7)."""
    expected = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0)
    return (
        (expected != ((byte >= 0x80) & (byte < 0xC0)))
        | ((byte == 0xC0) | (byte == 0xC1) | (byte > 0xF4))
        | (((last == 0xE0) & (byte < 0xA0)) | ((last == 0xED) & (byte >= 0xA0)))
        | (((last == 0xF0) & (byte < 0x90)) | ((last == 0xF4) & (byte >= 0x90)))
    )


@kernel
def invalid(texts: Texts) -> Bools:
    """Which texts are not UTF-8."""
    found = np.zeros(len(texts.offsets) - 1, np.bool_)
    for row in range(len(found)):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        size = len(text)
        bad = False
        for i in range(size - 3):
            bad |= _misplaced(text[i], text[i + 1], text[i + 2], text[i + 3])
        for i in (0, 1, 2, size):  # at either end, with zeros outside the text
            bad |= _misplaced(
                _or_zero(text, i - 3),
                _or_zero(text, i - 2),
                _or_zero(text, i - 1),
                _or_zero(text, i),
            )
        found[row] = bad
    return found


@inline
def _or_zero(text: U8, i: int) -> Any:
    return text[i] if 0 <= i < len(text) else np.uint8(0)
