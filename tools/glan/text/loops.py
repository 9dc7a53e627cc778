"""Where a model got stuck repeating itself, in one linear pass.

In goes a text, and out comes the character at which its loop first repeats. Where the last eight
characters stood before, their distance is taken for a period, and followed for as long as it holds:

    확인합니다. 다시 확인합니다. 다시 확인합니다. 다시 …      a period of ten characters

List numbers are dropped first, so that numbered copies are periodic too. Tables, code and short
list items repeat for good reasons, so they must run much longer than prose to count.
"""

import numpy as np

from glan.kernels.arrays import I32, U8, U32, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import GOLDEN, i64, u64, word_at
from glan.text.texts import Texts, decode, longest

_COPIES = 3
_PROSE = 100
"""Repeated characters that make a loop of prose."""
_STRUCTURE = 1000
"""The same for code, a table, a rule or short list items, which must also run to the end."""
_RUNAWAY = 4000
"""The same for structure that stops before the end."""
_SENTENCES = 8
"""Copies that make a loop of a whole sentence, however short."""
_DRIFT = 1500
"""Characters of nearly nothing new at the end: a loop whose copies differ a little."""
_CONTEXT = 8
_STREAK_BYTES = 60

_NEWLINE, _BACKTICK, _PIPE = ord("\n"), ord("`"), ord("|")


@inline
def _is_digit(code: int) -> bool:
    return ord("0") <= code <= ord("9")


@inline
def _drop_numbering(codes: U32, length: int, plain: U32, places: I32) -> int:
    """Copy the text without each line's list number, so that a numbered loop is periodic."""
    count = i = 0
    while i < length:
        plain[count] = codes[i + 1]
        places[count] = i
        count += 1
        i += 1
        if codes[i] == _NEWLINE or (codes[i] == 32 and count > 1 and plain[count - 2] <= 32):
            end = i
            while end < length - 1 and _is_digit(codes[end + 1]):
                end += 1
            if end > i and (codes[end + 1] == ord(".") or codes[end + 1] == ord(")")):
                i = end
    return count


@inline
def _is_structure(plain: U32, start: int, period: int, fenced: bool) -> bool:
    letters = lines = pipes = 0
    for i in range(start, start + period):
        letters += (plain[i] >= 0x3040) | (u64((plain[i] | 32) - ord("a")) < u64(26))
        lines += plain[i] == _NEWLINE
        pipes += plain[i] == _PIPE
    is_short_items = period < 25 * lines and not _holds_sentence(plain, start, period)
    return fenced or pipes > 1 or 3 * letters < period or is_short_items or period < 3


@inline
def _holds_sentence(plain: U32, start: int, period: int) -> bool:
    """Whether a word with a full stop ends in the period. The text goes on for another one."""
    found = False
    for i in range(start + 1, start + period + 1):
        found |= plain[i] == ord(".") and plain[i - 1] >= ord("a") and plain[i + 1] <= 32
    return found


@inline
def _end_of_first_copy(plain: U32, repeat: int, period: int) -> int:
    """A loop may start mid-sentence by chance, so its first copy runs on to a sentence's end."""
    for i in range(repeat, repeat + period):
        if plain[i] == _NEWLINE or (plain[i] == 32 and plain[i - 1] in (33, 46, 63)):
            return i
    return repeat


@inline
def _is_loop(plain: U32, start: int, period: int, run: int, fenced: bool, is_last: bool) -> bool:
    """Whether `run` characters that repeat those a period earlier are too many."""
    needed = _PROSE
    if _is_structure(plain, start, period, fenced):
        needed = _STRUCTURE if is_last else _RUNAWAY
    elif _holds_sentence(plain, start, period):
        needed = min(_PROSE, (_SENTENCES - 1) * max(period, _CONTEXT))
    return run >= max(needed, (_COPIES - 1) * period)


@inline
def _first_repeat(plain: U32, count: int, seen: U64, base: int) -> int:
    """`seen` has each context with its last place, counted from `base` so as not to be cleared."""
    context = u64(0)
    period = run = drift = drift_start = markup = 0
    fenced = False
    fences_to = 2
    for i in range(count + 1):
        if period and (i == count or plain[i] != plain[i - period]):
            start = i - run - period
            if run + _CONTEXT >= max((_SENTENCES - 1) * _CONTEXT, (_COPIES - 1) * period):
                while start > 0 and plain[start - 1] == plain[start - 1 + period]:
                    start -= 1
                    run += 1
                for k in range(fences_to, start):
                    fenced ^= plain[k] == plain[k - 1] == plain[k - 2] == _BACKTICK
                fences_to = max(fences_to, start)
                if run >= period and _is_loop(plain, start, period, run, fenced, i == count):
                    return _end_of_first_copy(plain, start + period, period)
            period = 0
        if i == count:
            break
        context = (context << u64(64 // _CONTEXT)) + u64(plain[i]) * GOLDEN
        slot = (context * GOLDEN) >> u64(51)
        known = seen[slot, 0] == context and seen[slot, 1] >= base
        if period:
            run += 1
        elif known:
            period = base + i - i64(seen[slot, 1])
            run = 0
        seen[slot, 0] = context
        seen[slot, 1] = base + i
        drift = max(0, drift + (1 if known else -2))
        markup = markup + (plain[i] == _PIPE) + (plain[i] == _BACKTICK) if drift else 0
        drift_start = drift_start if drift else i
    if drift >= _DRIFT and not markup:
        return _end_of_first_copy(plain, drift_start, min(200, count - drift_start))
    return -1


@inline
def _may_loop(text: U8, starts: I32, seen: U64, salt: int) -> bool:
    """A quick test on the bytes: is there a stretch whose words mostly stood earlier too?"""
    words = u64(0)
    streak = previous = 0
    for i in range(len(text) - 12):
        starts[words] = i
        words += u64(text[i] <= 32)
    for at in starts[:words]:
        context = (word_at(text, at) * GOLDEN + word_at(text, at + 4) + u64(salt)) * GOLDEN
        gap = at - previous
        previous = at
        slot = context >> u64(52)
        streak = (
            streak + gap
            if (seen[slot] == context) | (gap > _STREAK_BYTES)
            else max(streak - gap, 0)
        )
        seen[slot] = context
        if streak > _STREAK_BYTES:
            return True
    return len(text) - previous > _STREAK_BYTES


@kernel
def first_repeats(texts: Texts) -> I32:
    """For each text, the character at which its loop first repeats, or -1."""
    found = np.full(len(texts.offsets) - 1, -1, np.int32)
    size = longest(texts.offsets) + 1
    codes = np.empty(size, np.uint32)
    plain = np.empty(size + 1, np.uint32)
    places = np.empty(size, np.int32)
    seen = np.zeros((1 << 13, 2), np.uint64)
    base = i64(1)
    contexts = np.zeros(1 << 12, np.uint64)
    for row in range(len(found)):
        if not _may_loop(
            texts.data[texts.offsets[row] : texts.offsets[row + 1]], places, contexts, row
        ):
            continue
        count = _drop_numbering(codes, decode(texts, row, codes), plain, places)
        repeat = _first_repeat(plain, count, seen, base)
        if repeat >= 0:
            found[row] = places[repeat]
        base += count
    return found
