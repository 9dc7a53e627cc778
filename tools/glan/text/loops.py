"""Where a model got stuck repeating itself, in one linear pass."""

from typing import Any

import numpy as np

from glan.kernel import GOLDEN, Array, i64, inline, kernel, u64, word_at
from glan.text.utf8 import Texts, decode, longest

_COPIES = 3
_PROSE = 100
"""Repeated characters that make a loop of prose."""
_STRUCTURE = 1000
"""The same for code, a table, a rule or short list items, which must also run to the end."""
_RUNAWAY = 4000
"""The same for structure that stops before the end."""
_DRIFT = 1500
"""Characters of nearly nothing new at the end: a loop whose copies differ a little."""
_CONTEXT = 8
_STREAK_BYTES = 60

_NEWLINE, _BACKTICK, _PIPE = ord("\n"), ord("`"), ord("|")


@inline
def _is_digit(code: Any) -> Any:
    return u64(code - ord("0")) < u64(10)


@inline
def _drop_numbering(codes: Array, length: int, plain: Array, places: Array) -> int:
    """Copy the text without each line's list number, so that a numbered loop is periodic."""
    count, i = 0, 0
    while i < length:
        plain[count], places[count] = codes[i + 1], i
        count, i = count + 1, i + 1
        if codes[i] == _NEWLINE or (codes[i] == 32 and count > 1 and plain[count - 2] <= 32):
            end = i
            while end < length - 1 and _is_digit(codes[end + 1]):
                end += 1
            if end > i and (codes[end + 1] == ord(".") or codes[end + 1] == ord(")")):
                i = end
    return count


@inline
def _is_structure(plain: Array, start: int, period: int, fenced: bool) -> bool:
    letters = lines = pipes = 0
    for i in range(start, start + period):
        letters += (plain[i] >= 0x3040) | (u64((plain[i] | 32) - ord("a")) < u64(26))
        lines, pipes = lines + (plain[i] == _NEWLINE), pipes + (plain[i] == _PIPE)
    return fenced or pipes > 1 or 3 * letters < period or period < 25 * lines or period < 3


@inline
def _end_of_first_copy(plain: Array, repeat: int, period: int) -> int:
    """A loop may start mid-sentence by chance, so its first copy runs on to a sentence's end."""
    for i in range(repeat, repeat + period):
        if plain[i] == _NEWLINE or (plain[i] == 32 and plain[i - 1] in (33, 46, 63)):
            return i
    return repeat


@inline
def _first_repeat(plain: Array, count: int, seen: Array, base: int) -> int:
    """Guess a period from where the last 8 characters stood, and follow it while it holds."""
    context, period, run, drift, drift_start = u64(0), 0, 0, 0, 0
    fenced, fences_to, pipes = False, 2, 0
    for i in range(count + 1):
        if period and (i == count or plain[i] != plain[i - period]):
            start = i - run - period
            if run + _CONTEXT >= max(_PROSE, (_COPIES - 1) * period):
                while start > 0 and plain[start - 1] == plain[start - 1 + period]:
                    start, run = start - 1, run + 1
                for k in range(fences_to, start):
                    fenced ^= plain[k] == plain[k - 1] == plain[k - 2] == _BACKTICK
                fences_to, needed = max(fences_to, start), _PROSE
                if _is_structure(plain, start, period, fenced):
                    needed = _STRUCTURE if i == count else _RUNAWAY
                if run >= max(needed, (_COPIES - 1) * period):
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
            period, run = base + i - i64(seen[slot, 1]), 0
        seen[slot, 0], seen[slot, 1] = context, base + i
        drift = max(0, drift + (1 if known else -2))
        pipes = pipes + (plain[i] == _PIPE) + (plain[i] == _BACKTICK) if drift else 0
        drift_start = drift_start if drift else i
    if drift >= _DRIFT and not pipes:
        return _end_of_first_copy(plain, drift_start, min(200, count - drift_start))
    return -1


@inline
def _may_loop(text: Array, starts: Array, seen: Array, salt: int) -> bool:
    """A quick test on the bytes: is there a stretch whose words mostly stood earlier too?"""
    words, streak, previous = u64(0), 0, 0
    for i in range(len(text) - 12):
        starts[words] = i
        words += u64(text[i] <= 32)
    for at in starts[:words]:
        context = (word_at(text, at) * GOLDEN + word_at(text, at + 4) + u64(salt)) * GOLDEN
        gap, previous, slot = at - previous, at, context >> u64(52)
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
def first_repeats(texts: Texts) -> Array:
    """For each text, the character at which its loop first repeats, or -1."""
    found = np.full(len(texts.offsets) - 1, -1, np.int32)
    size = longest(texts.offsets) + 1
    codes, plain, places = (
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
        np.empty(size, np.int32),
    )
    seen, base = np.zeros((1 << 13, 2), np.uint64), i64(1)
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
