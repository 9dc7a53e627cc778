"""The two normal forms: spaced for jaccard and dedup, folded for overlap."""

import re
import unicodedata
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from glan.kernel import Array, i64, inline, kernel, offsets_of, u64
from glan.text.utf8 import Texts, decode, longest

CODES = 0x110000
SPACE = 32
# Between these lie CJK ideographs and Hangul syllables, which every normal form leaves alone.
_VARIED = (range(0x3400), range(0xA000, 0xAC00), range(0xD7A4, 0xD800), range(0xF900, 0x10000))
_ENCLOSED = (range(0x2460, 0x2500), range(0x2776, 0x2794), range(0x3200, 0x32C0))  # ① ⑴ ㉠ ㈎


@cache
def _may_compose() -> Array:
    """Code points that NFC may change or join to a neighbour. It errs towards True."""
    table = np.ones(CODES, np.bool_)
    table[:0x10000] = table[0x1F000:0x1FB00] = False
    for code in chain(*_VARIED):
        char = chr(code)
        if unicodedata.category(char)[0] == "M" or not unicodedata.is_normalized("NFC", char):
            table[code] = True
    table[0x1160:0x1200] = True  # vowels and finals of decomposed Hangul
    table[0xFE00:0xFE10] = False  # variation selectors, which follow most emoji
    return table


@cache
def _mark_run() -> re.Pattern[str]:
    marks = "".join(filter(unicodedata.combining, map(chr, range(0x300, 0x1F000))))
    return re.compile(f"[{marks}\u0f73\u0f75\u0f81]{{1000}}")


def nfc(text: str) -> str:
    """NFC. Sorting a run of combining marks is quadratic, so a joiner ends it at 1,000."""
    if len(text) > 10_000:
        text = _mark_run().sub("\\g<0>\u034f", text)
    return unicodedata.normalize("NFC", text)


@kernel
def _rows_to_compose(texts: Texts, may_compose: Array) -> Array:
    found = np.zeros(len(texts.offsets) - 1, np.bool_)
    for row in range(len(found)):
        text, unusual = texts.data[texts.offsets[row] : texts.offsets[row + 1]], False
        for i in range(len(text) - 2):
            unusual |= _unusual(text[i], text[i + 1], text[i + 2])
        for i in range(0 if unusual else max(len(text) - 2, 0), len(text) - 1):
            if _unusual(text[i], text[i + 1], 0) and may_compose[_code_at(text, i)]:
                found[row] = True
                break
    return found


@inline
def _unusual(lead: int, second: int, third: int) -> bool:
    """False for most of what Korean text holds, in a form that vectorises."""
    hangul = ((lead > 0xEA) & (lead <= 0xED)) | ((lead == 0xEA) & (second >= 0xB0))
    ideographs = ((lead > 0xE3) & (lead < 0xEA)) | ((lead == 0xE3) & (second >= 0x84))
    marks = ((lead == 0xE2) | (lead == 0xE3)) & (second == 0x80) & (third >= 0x82) & (third < 0xAA)
    shapes = (lead == 0xE2) & (second >= 0x91) & (second < 0xA0)
    return (lead >= 0xCC) & ~(hangul | ideographs | marks | shapes)  # type: ignore[return-value]


@inline
def _code_at(text: Array, i: int) -> Any:
    width = 1 + (text[i] >= 0xC0) + (text[i] >= 0xE0) + (text[i] >= 0xF0)
    code = text[i] & (0x7F >> width if width > 1 else 0x7F)
    for k in range(1, width):
        code = code << 6 | (text[i + k] & 0x3F)
    return code


def composed(texts: Texts) -> Texts:
    """Valid texts in NFC. Only those that may need it become Python strings."""
    rows = np.flatnonzero(_rows_to_compose(texts, _may_compose()))
    if not len(rows):
        return texts
    pieces, sizes, done = [], np.diff(texts.offsets), 0
    for row in rows.tolist():
        normal = np.frombuffer(nfc(texts.string(row)).encode(), np.uint8)
        pieces += [texts.data[done : texts.offsets[row]], normal]
        sizes[row], done = len(normal), texts.offsets[row + 1]
    joined = pa.allocate_buffer(int(sizes.sum()))  # Arrow's pool reuses pages that are mapped
    np.concatenate([*pieces, texts.data[done:]], out=np.frombuffer(joined, np.uint8))
    return Texts.over(joined, offsets_of(sizes))


_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


@inline
def spaced(texts: Texts, row: int, codes: Array) -> int:
    """Write `" ".join(text.split())` to `codes` and return its length."""
    count, after_space = u64(0), True
    for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
        code = codes[i]
        space = _IS_SPACE[min(u64(code), u64(0x3001))]
        codes[count] = SPACE if space else code
        count += u64(1) - u64(space & after_space)
        after_space = space
    return max(i64(count) - after_space, 0)


@kernel
def first_blank(texts: Texts) -> int:
    """The first text that is empty or all spaces, or -1."""
    for row in range(len(texts.offsets) - 1):
        at, end = texts.offsets[row], texts.offsets[row + 1]
        while at < end and (
            texts.data[at] & 0xC0 == 0x80 or _IS_SPACE[min(_code_at(texts.data, at), 0x3001)]
        ):
            at += 1
        if at == end:
            return row
    return -1


@cache
def fold_table() -> Array:
    """Each code point's 16-bit folded form, or 0 for spaces, punctuation and option marks.

    Digits fold to their full-width forms, so that only Latin letters stay under 128.
    """
    table = np.arange(CODES, dtype=np.uint32).astype(np.uint16)
    table[0xD800:0xF900] = table[0x10000:] = table[0x4DC0:0x4E00] = 0
    table[0x20000:0x40000] = 0xD800 + np.arange(0x20000) % 0x800  # rare ideographs share codes
    for code in chain(*_VARIED, range(0x1D400, 0x1D800)):
        if not chr(code).isalnum():
            table[code] = 0
            continue
        plain = [c for c in unicodedata.normalize("NFKC", chr(code)).lower() if c.isalnum()]
        table[code] = (ord(plain[0]) if len(plain) == 1 else code) & 0xFFFF
    for marks in _ENCLOSED:
        table[marks.start : marks.stop] = 0
    table[0x318D] = 0  # ㆍ is a letter to Unicode and a middle dot to Korean statutes
    table[(table >= ord("0")) & (table <= ord("9"))] += 0xFF10 - ord("0")
    return table


@inline
def folded(texts: Texts, row: int, table: Array, codes: Array) -> int:
    """Write a text's folded letters and digits to `codes` and count them."""
    count = u64(0)
    for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
        code = table[codes[i]]
        codes[count] = code
        count += u64(code != 0)
    return i64(count)


@kernel
def fold_all(texts: Texts, table: Array) -> tuple[Array, Array]:
    """Every text folded, end to end, with their offsets."""
    codes = np.empty(longest(texts.offsets) + 1, np.uint32)
    joined = np.empty(len(texts.data), np.uint16)
    offsets = np.zeros(len(texts.offsets), np.int64)
    for row in range(len(offsets) - 1):
        start, count = offsets[row], folded(texts, row, table, codes)
        for i in range(count):
            joined[start + i] = codes[i]
        offsets[row + 1] = start + count
    return joined[: offsets[-1]], offsets
