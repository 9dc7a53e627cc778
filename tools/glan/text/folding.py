r"""Text folded down to its letters and digits, so that layout cannot hide a copy.

In goes valid UTF-8, and out comes one 16-bit code for each letter or digit. Case, width, spacing,
punctuation and option marks are dropped, and so are the escapes `\n`, `\r` and `\t`:

    "① 물의 끓는점은?\n  H-O-H"  ->  물의끓는점은hoh

Digits fold to their full-width forms, so that only Latin letters stay under 128.
"""

import unicodedata
from functools import cache
from itertools import chain

import numpy as np

from glan.kernels.arrays import I64, U8, U16
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import Word, bytes_between, i64, low_bits, lowest_bit, u64, word_at
from glan.text.normalise import CODES, VARIED
from glan.text.texts import Texts, code_at

_ENCLOSED = (range(0x2460, 0x2500), range(0x2776, 0x2794), range(0x3200, 0x32C0))  # ① ⑴ ㉠ ㈎
_NO_LETTERS = (0x318D, 0x3164, 0x115F, 0x1160, 0xFFA0)
"""Letters to Unicode, but a middle dot and blanks to a reader."""
_ZERO = 0xFF10
_CHUNK = 64
_READ_AHEAD = _CHUNK + 8


@cache
def fold_table() -> U16:
    """Each code point's folded form, or 0 for one that is dropped."""
    table = np.arange(CODES, dtype=np.uint32).astype(np.uint16)
    table[0xD800:0xF900] = table[0x10000:] = table[0x4DC0:0x4E00] = 0
    table[0x20000:0x40000] = 0xD800 + np.arange(0x20000) % 0x800  # rare ideographs share codes
    for code in chain(*VARIED, range(0x1D400, 0x1D800)):
        if not chr(code).isalnum():
            table[code] = 0
            continue
        plain = [c for c in unicodedata.normalize("NFKC", chr(code)).lower() if c.isalnum()]
        table[code] = (ord(plain[0]) if len(plain) == 1 else code) & 0xFFFF
    for marks in _ENCLOSED:
        table[marks.start : marks.stop] = 0
    table[list(_NO_LETTERS)] = 0
    table[(table >= ord("0")) & (table <= ord("9"))] += _ZERO - ord("0")
    return table


@inline
def is_digit(code: int) -> bool:
    return _ZERO <= code <= _ZERO + 9


@inline
def _letter_starts(data: U8, at: int, after_backslash: bool) -> Word:
    """A bit for each of 64 bytes: whether a character that may be a letter starts there."""
    ascii_letters = bytes_between(data, at, 97, 122) | bytes_between(data, at, 65, 90)
    starts = ascii_letters | bytes_between(data, at, 48, 57) | bytes_between(data, at, 0xC0, 0xFF)
    escaped = bytes_between(data, at, 92, 92) << u64(1) | u64(after_backslash)
    if escaped:
        n_or_r = bytes_between(data, at, 110, 110) | bytes_between(data, at, 114, 114)
        starts &= ~(escaped & (n_or_r | bytes_between(data, at, 116, 116)))
    return starts


@inline
def _fold_chunk(
    data: U8, at: int, size: int, after_backslash: bool, table: U16, out: U16, count: Word
) -> Word:
    """Fold the characters that start in `size` bytes. Reads `_READ_AHEAD` bytes."""
    starts = _letter_starts(data, at, after_backslash) & low_bits(size)
    rare_widths = bytes_between(data, at, 0xC0, 0xDF) | bytes_between(data, at, 0xF0, 0xFF)
    while rare_widths and starts:
        out[count] = table[code_at(data, at + lowest_bit(starts))]
        count += u64(out[count] != 0)
        starts &= starts - u64(1)
    while starts:  # ASCII and three-byte characters, with no branch between them
        word = word_at(data, at + lowest_bit(starts))
        wide = (
            (word & u64(0xF)) << u64(12)
            | (word >> u64(2)) & u64(0xFC0)
            | (word >> u64(16)) & u64(63)
        )
        is_wide = u64(0) - ((word >> u64(7)) & u64(1))
        code = table[wide & is_wide | word & u64(0x7F) & ~is_wide]
        out[count] = code
        count += u64(code != 0)
        starts &= starts - u64(1)
    return count


@kernel
def fold_into(texts: Texts, table: U16, out: U16) -> I64:
    """Write every text folded to `out`, which has a cell per byte and one more. Returns offsets."""
    data = texts.data
    # The last bytes are read from a padded copy, since a chunk reads past its end.
    tail_start = max(len(data) - _READ_AHEAD, 0)
    tail = np.zeros(2 * _READ_AHEAD, np.uint8)
    for i in range(tail_start, len(data)):
        tail[i - tail_start] = data[i]
    offsets = np.zeros(len(texts.offsets), np.int64)
    count = u64(0)
    for row in range(len(offsets) - 1):
        start = texts.offsets[row]
        end = texts.offsets[row + 1]
        for at in range(start, end, _CHUNK):
            escaped = at > start and data[at - 1] == 92
            if at < tail_start:
                count = _fold_chunk(data, at, end - at, escaped, table, out, count)
            else:
                count = _fold_chunk(tail, at - tail_start, end - at, escaped, table, out, count)
        offsets[row + 1] = i64(count)
    return offsets


def fold_all(texts: Texts) -> tuple[U16, I64]:
    """Every text folded, end to end, with their offsets."""
    codes = np.empty(len(texts.data) + 1, np.uint16)
    offsets = fold_into(texts, fold_table(), codes)
    return codes[: offsets[-1]], offsets


def fold_with_places(text: str) -> tuple[str, I64]:
    """One text folded, and where each of its letters stood. For messages and pages."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    codes = fold_table()[points]
    codes[1:][(points[:-1] == ord("\\")) & np.isin(points[1:], list(b"nrt"))] = 0
    places = np.flatnonzero(codes)
    return codes[places].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass"), places
