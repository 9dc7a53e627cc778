r"""Text folded down to its letters and digits, so that layout cannot hide a copy.

In goes valid UTF-8, and out comes one 16-bit code for each letter or digit. Case, width, accents,
spacing, punctuation and circled numbers are dropped, and so is a Hanja gloss. Whatever
spellings.yaml lists is read as it says:

    "① 채무(債務)는\n  $\dfrac{\pi}{2}$"  ->  채무는pi2

Digits fold to their full-width forms, so that only Latin letters stay under 128. The signs between
the letters matter only where the letters match, and signs.py reads them there.
"""

import unicodedata
from functools import cache
from itertools import chain

import numpy as np

from glan.kernels.arrays import I64, U8, U16
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import Word, bytes_between, i64, low_bits, lowest_bit, u64, word_at
from glan.text.normalise import CODES, VARIED
from glan.text.spellings import LONGEST_READING, Spellings, spelling_at, spellings
from glan.text.texts import Texts, code_at, width_of

_CIRCLED_NUMBERS = (range(0x2460, 0x249C), range(0x24EA, 0x2500), range(0x2776, 0x2794))
"""They mark options and clauses. As digits, they would join the number that follows."""
_NO_LETTERS = (0x318D, 0x3164, 0x115F, 0x1160, 0xFFA0)
"""Letters to Unicode, but a middle dot and blanks to a reader."""
_ENCLOSED_LETTERS = (*range(0x249C, 0x24EA), *range(0x3200, 0x321C), *range(0x3260, 0x327C))
"""ⓐ, ㈎ and ㉠, which exams also write as a, (가) and ㄱ."""
_ZERO = 0xFF10
_CHUNK = 64
_READ_AHEAD = _CHUNK + 8
_LONGEST_GLOSS = 120
"""Bytes."""


@cache
def fold_table() -> U16:
    """Each code point's folded form, or 0 for one that is dropped."""
    table = np.arange(CODES, dtype=np.uint32).astype(np.uint16)
    table[0xD800:0xF900] = table[0x10000:] = table[0x4DC0:0x4E00] = 0
    table[0x20000:0x40000] = 0xD800 + np.arange(0x20000) % 0x800  # rare ideographs share codes
    for code in chain(*VARIED, range(0x1D400, 0x1D800)):
        table[code] = _folded(code) if chr(code).isalnum() else 0
    table[list(_ENCLOSED_LETTERS)] = list(map(_folded, _ENCLOSED_LETTERS))
    for marks in _CIRCLED_NUMBERS:
        table[marks.start : marks.stop] = 0
    table[list(_NO_LETTERS)] = 0
    table[(table >= ord("0")) & (table <= ord("9"))] += _ZERO - ord("0")
    return table


def _folded(code: int) -> int:
    is_latin = code < 0x250 or 0x1E00 <= code < 0x1F00  # only there are accents dropped
    plain = unicodedata.normalize("NFKD" if is_latin else "NFKC", chr(code)).lower()
    if len(plain) > 1:
        plain = "".join(filter(str.isalnum, plain))
    return (ord(plain) if len(plain) == 1 and plain.isalnum() else code) & 0xFFFF


@inline
def is_digit(code: int) -> bool:
    return _ZERO <= code <= _ZERO + 9


@inline
def is_hangul(code: int) -> bool:
    return 0xAC00 <= code <= 0xD7A3


@inline
def gloss_end(data: U8, at: int, end: int, last_letter: int) -> int:
    """Where a bracket of Hanja ends, if one starts at this byte after Hangul. Otherwise `at`."""
    is_bracket = data[at] == ord("(") or (data[at] == 0xEF and code_at(data, at) == ord("（"))
    if not (is_bracket and is_hangul(last_letter)):
        return at
    place = at + width_of(data[at])
    has_hanja = False
    while place < min(end, at + _LONGEST_GLOSS):
        code = code_at(data, place)
        place += width_of(data[place])
        if 0x3400 <= code <= 0x9FFF or 0xF900 <= code <= 0xFAFF or 0x20000 <= code < 0x40000:
            has_hanja = True
        elif has_hanja and (code == ord(")") or code == ord("）")):
            return place
        elif code != ord(" ") and not (has_hanja and code in (ord(","), ord("-"), ord("·"))):
            break
    return at


@inline
def _needs_a_look(data: U8, at: int) -> Word:
    """A bit for each of 64 bytes: whether a gloss, or a spelling with letters, may start there.

    Characters of two or four bytes are among them, so all others have one byte or three.
    """
    before_hanja = bytes_between(data, at + 1, 0xE3, 0xE9) | bytes_between(data, at + 1, 0xEF, 0xF0)
    glosses = bytes_between(data, at, 40, 40) & (before_hanja | bytes_between(data, at + 1, 32, 32))
    markup = bytes_between(data, at, 91, 92) | bytes_between(data, at, 60, 60)  # [ \ <
    maths = bytes_between(data, at, 0xE2, 0xE2) & bytes_between(data, at + 1, 0x84, 0x8A)
    units = bytes_between(data, at, 0xE3, 0xE3) & bytes_between(data, at + 1, 0x8E, 0x8F)
    others = bytes_between(data, at, 0xC0, 0xDF) | bytes_between(data, at, 0xEF, 0xFF)
    return glosses | markup | maths | units | others


@inline
def _fold_plain(data: U8, at: int, chosen: Word, table: U16, out: U16, count: Word) -> Word:
    """Fold the characters that start at the chosen of 64 bytes, none of which needs a look."""
    letters = bytes_between(data, at, 97, 122) | bytes_between(data, at, 65, 90)
    starts = letters | bytes_between(data, at, 48, 57) | bytes_between(data, at, 0xC0, 0xFF)
    starts &= chosen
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


@inline
def _fold_until_a_look(
    data: U8, at: int, end: int, table: U16, out: U16, count: Word
) -> tuple[Word, int]:
    """Returns `count`, and the byte at which it stopped. It reads `_READ_AHEAD` bytes from each."""
    while at < end:
        chosen = low_bits(end - at)
        stops = _needs_a_look(data, at) & chosen
        count = _fold_plain(data, at, chosen & (stops - u64(1)) & ~stops, table, out, count)
        if stops:
            return count, at + lowest_bit(stops)
        at += _CHUNK
    return count, end


@kernel
def fold_into(texts: Texts, table: U16, known: Spellings, out: U16) -> I64:
    """Write every text folded to `out`, which comes from `room_for`. Returns the offsets."""
    data = texts.data
    # The last bytes are read from a padded copy, since a chunk reads past its end.
    tail_start = max(len(data) - _READ_AHEAD, 0)
    tail = np.zeros(2 * _READ_AHEAD, np.uint8)
    for i in range(tail_start, len(data)):
        tail[i - tail_start] = data[i]
    offsets = np.zeros(len(texts.offsets), np.int64)
    count = u64(0)
    for row in range(len(offsets) - 1):
        at = texts.offsets[row]
        end = texts.offsets[row + 1]
        while at < end:
            if at < tail_start:
                stop = min(end, tail_start)
                count, at = _fold_until_a_look(data, at, stop, table, out, count)
            else:
                stop = end
                count, at = _fold_until_a_look(
                    tail, at - tail_start, end - tail_start, table, out, count
                )
                at += tail_start
            if at == stop:
                continue
            last_letter = out[i64(count) - 1] if i64(count) > offsets[row] else 0
            after_gloss = gloss_end(data, at, end, last_letter)
            state, after = spelling_at(known, data, at, end)
            if after_gloss > at:
                at = after_gloss
            elif state:
                for place in range(known.offsets[state], known.offsets[state + 1]):
                    out[count] = table[known.readings[place]]
                    count += u64(out[count] != 0)
                at = after
            else:
                out[count] = table[code_at(data, at)]
                count += u64(out[count] != 0)
                at += width_of(data[at])
        offsets[row + 1] = i64(count)
    return offsets


def room_for(size: int) -> U16:
    """For the letters of so many bytes. Only the pages that are written take memory."""
    return np.empty(LONGEST_READING * size + 1, np.uint16)


def fold_all(texts: Texts) -> tuple[U16, I64]:
    """Every text folded, end to end, with their offsets."""
    codes = room_for(len(texts.data))
    offsets = fold_into(texts, fold_table(), spellings(), codes)
    return codes[: offsets[-1]], offsets


def as_string(codes: U16) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
