"""Text as it is compared: composed, with escapes undone, and with its whitespace collapsed."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa

from glan.kernels.arrays import I64, U8, U32, Bools, offsets_of
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import Word, bytes_between, i64, low_bits, lowest_bit, u64
from glan.text.texts import Texts, code_at, decode

CODES = 0x110000
SPACE = 32
VARIED = (range(0x3400), range(0xA000, 0xAC00), range(0xD7A4, 0xD800), range(0xF900, 0x10000))
"""Between these lie CJK ideographs and Hangul syllables, which every normal form leaves alone."""

_ESCAPES = re.compile(r"(?<!\\)((?:\\++u[0-9a-fA-F]{4})+)|&#?\w{2,31};")
"""A run of backslashes is tried from its first alone, or a long one would take quadratic time."""
_LAYERS_OF_ESCAPES = 4
_BLOCK = 64
_JOINED_WITHIN = 256
"""Bytes between two words that may change. Nearer ones are rewritten as one span."""
_STRETCH = 32
"""Bytes that are copied at once where their spaces need no change."""
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


@cache
def _may_compose() -> Bools:
    """Code points that NFC may change or join to a neighbour. It errs towards True."""
    table = np.ones(CODES, np.bool_)
    table[:0x10000] = table[0x1F000:0x1FB00] = False
    for code in chain(*VARIED):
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


@inline
def _may_escape(first: int, second: int, third: int) -> bool:
    """Whether `\\u`, an entity or U+3164 may start with these bytes."""
    is_hex = ((third >= 48) & (third <= 57)) | (((third | 32) >= 97) & ((third | 32) <= 102))
    return (
        ((first == 92) & (second == 117) & is_hex)
        | ((first == 38) & ((second == 35) | (second >= 65)))
        | ((first == 0xE3) & (second == 0x85) & (third == 0xA4))
    )


@inline
def _suspects(data: U8, at: int) -> Word:
    """A bit for each of 64 bytes. It is 0 for most Korean text, which cannot change."""
    if at + _BLOCK >= len(data):
        return low_bits(len(data) - at)
    before_hangul = bytes_between(data, at, 0xEA, 0xEA) & bytes_between(data, at + 1, 0x80, 0xAF)
    after_hangul = bytes_between(data, at, 0xED, 0xED) & bytes_between(data, at + 1, 0x9E, 0xBF)
    others = bytes_between(data, at, 0xCC, 0xE3) | bytes_between(data, at, 0xEE, 0xFF)
    escapes = bytes_between(data, at, 92, 92) & bytes_between(data, at + 1, 117, 117)  # \u
    return before_hangul | after_hangul | others | escapes | bytes_between(data, at, 38, 38)


@inline
def _may_change(data: U8, at: int, may_compose: Bools, with_escapes: bool) -> bool:
    if data[at] >= 0xCC and may_compose[code_at(data, at)]:
        return True
    if not (
        with_escapes and at + 2 < len(data) and _may_escape(data[at], data[at + 1], data[at + 2])
    ):
        return False
    end = at + 2  # code is full of ampersands, but an entity runs on to a semicolon
    while end < min(len(data) - 1, at + 33) and (data[end] >= 65 or 48 <= data[end] <= 57):
        end += 1
    return bool(data[at] != 38 or data[end] == 59)


@kernel
def _changing_spans(texts: Texts, may_compose: Bools, with_escapes: bool) -> I64:
    """Rows of a text, a first byte and an end, around each word that may change.

    Neither NFC nor an escape reaches across a space, so the rest needs no Python string.
    """
    data = texts.data
    spans = [(-1, 0, 0)]
    for block in range(0, len(data), _BLOCK):
        suspects = _suspects(data, block)
        while suspects:
            at = block + lowest_bit(suspects)
            suspects &= suspects - u64(1)
            if at >= spans[-1][2] and _may_change(data, at, may_compose, with_escapes):
                row = int(np.searchsorted(texts.offsets, at, "right")) - 1
                start = end = at
                while start > texts.offsets[row] and data[start - 1] > SPACE:
                    start -= 1
                while end < texts.offsets[row + 1] and data[end] > SPACE:
                    end += 1
                if spans[-1][0] == row and start - spans[-1][2] < _JOINED_WITHIN:
                    start = spans.pop()[1]
                spans.append((row, start, end))
    return np.array(spans)[1:]


def _rewritten(texts: Texts, spans: I64, rewrite: Callable[[str], str]) -> Texts:
    if not len(spans):
        return texts
    pieces, sizes, done = [], np.diff(texts.offsets), 0
    for row, start, end in spans.tolist():
        new = rewrite(str(texts.data[start:end].data, "utf-8")).encode()
        pieces += [texts.data[done:start], np.frombuffer(new, np.uint8)]
        sizes[row] += len(new) - (end - start)
        done = end
    joined = pa.allocate_buffer(int(sizes.sum()))  # Arrow's pool reuses pages that are mapped
    np.concatenate([*pieces, texts.data[done:]], out=np.frombuffer(joined, np.uint8))
    return Texts.over(joined, offsets_of(sizes))


def composed(texts: Texts) -> Texts:
    """Valid texts in NFC."""
    return _rewritten(texts, _changing_spans(texts, _may_compose(), False), nfc)


def _unescaped(found: re.Match[str]) -> str:
    if not found[1]:
        return html.unescape(found[0])
    units = bytes.fromhex(re.sub(r"\\+u", "", found[1]))
    return units.decode("utf-16-be", errors="replace")


def readable_text(text: str) -> str:
    """The text that escapes stand for: `\\uac00` and `&#44032;` are 가, and U+3164 is a space."""
    for _ in range(_LAYERS_OF_ESCAPES):
        text, before = _ESCAPES.sub(_unescaped, text), text
        if text == before:
            break
    return nfc(text.replace("\u3164", " "))


def readable(texts: Texts) -> Texts:
    """`readable_text` of each valid text."""
    return _rewritten(texts, _changing_spans(texts, _may_compose(), True), readable_text)


@inline
def spaced(texts: Texts, row: int, codes: U32) -> int:
    """Write `" ".join(text.split())` to `codes`, which has a cell per byte and one more."""
    count = u64(0)
    after_space = True
    for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
        code = codes[i]
        space = _IS_SPACE[min(u64(code), u64(0x3001))]
        codes[count] = SPACE if space else code
        count += u64(1) - u64(space & after_space)
        after_space = space
    return max(i64(count) - after_space, 0)


@inline
def _space_width(text: U8, at: int) -> int:
    """The bytes of the whitespace that starts here, or 0."""
    lead = text[at]
    if lead < 0x80:
        return int(_IS_SPACE[lead])
    if (lead == 0xC2 or 0xE1 <= lead <= 0xE3) and _IS_SPACE[min(code_at(text, at), 0x3001)]:
        return 2 if lead == 0xC2 else 3
    return 0


@inline
def _needs_care(first: int, second: int) -> bool:
    """Whether other whitespace than one plain space may start with these bytes."""
    wide = (first == 0xC2) | ((first >= 0xE1) & (first <= 0xE3) & (second <= 0x9A))
    return (
        (first < 32)
        | (
            (first == 32)
            & ((second <= 32) | (second == 0xC2) | ((second >= 0xE1) & (second <= 0xE3)))
        )
        | wide
    )


@kernel
def _collapse(texts: Texts) -> tuple[U8, I64]:
    out = np.empty(len(texts.data), np.uint8)
    offsets = np.zeros(len(texts.offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        at = 0
        while at < len(text):
            after_space = count == offsets[row] or out[count - 1] == SPACE
            if at + _STRETCH < len(text) and not (after_space and text[at] == SPACE):
                careful = False
                for i in range(u64(_STRETCH)):
                    out[u64(count) + i] = text[u64(at) + i]
                    careful |= _needs_care(text[u64(at) + i], text[u64(at + 1) + i])
                if not careful:
                    at += _STRETCH
                    count += _STRETCH
                    continue
            stop = min(at + _STRETCH, len(text))
            while at < stop:
                width = _space_width(text, at)
                if not (width and after_space):
                    out[count] = SPACE if width else text[at]
                    count += 1
                after_space = width > 0
                at += max(width, 1)
        if count > offsets[row] and out[count - 1] == SPACE:
            count -= 1
        offsets[row + 1] = count
    return out[:count], offsets


def collapsed(texts: Texts) -> Texts:
    """`" ".join(text.split())` of each valid text."""
    return Texts.over(*_collapse(texts))


@kernel
def blank(texts: Texts) -> Bools:
    """Which valid texts are empty or all spaces."""
    found = np.zeros(len(texts.offsets) - 1, np.bool_)
    for row in range(len(found)):
        at = texts.offsets[row]
        end = texts.offsets[row + 1]
        while at < end and (
            texts.data[at] & 0xC0 == 0x80 or _IS_SPACE[min(code_at(texts.data, at), 0x3001)]
        ):
            at += 1
        found[row] = at == end
    return found
