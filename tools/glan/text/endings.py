"""Whether an answer was cut short. That takes evidence: an ending that no rule knows is none.

One answer gives one of three `Ending`s. The evidence is in its last line:

    …을 확인합니다. 그러므로 이 값은      CUT: a sentence began, in an answer whose sentences end
    …감사합니다.⏎⏎홍길동 드림              OPEN: no stop, and no sign of a cut

The corpus then has the last word. An ending that most of its answers share is a convention, and
answers that pile up at one length without a stop have met a token limit.
"""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from glan.kernels.arrays import I8, I32, I64, U8, U32, Bools, to_arrow
from glan.kernels.compiling import inline, kernel
from glan.text.normalise import composed
from glan.text.texts import Texts, matching

_END_TOKENS = (
    r"(\s*(<[|｜][\w▁]*(?i:end|eos|eot|eom)[\w▁]*[|｜]>|\[\|endofturn\|\]"
    r"|<(?i:eos|eot|end_of_turn|eos_token)>|</s>))+\s*$"
)
_TAIL_BYTES = 240
_HEAD_BYTES = 48
_BARE_PHRASE = 24
"""Bytes. A whole answer this short may be a name that ends like a particle."""
_LONG_LINE = 90
"""Bytes. A paragraph this long is no label, name or bare phrase."""

# With one `$`, RE2 reads from the end, so these cost the same on a line of any length.
_CLOSERS = r"""[\s*_`"'”’)\]}」』>\x{FE0F}]*"""
_FINAL_ENDINGS = (
    "니다|니까|시오|[았었했한된는있없이하같]다|[세해에예어아네나까지군]요|[하어여]라|[했있없았었]음"
)
_STOP = rf"([.!?。！？…~∎□\p{{So}}]|{_FINAL_ENDINGS}){_CLOSERS}"
_BLOCK_END = r"\$|\\\]|\\\)|\\end\{\w+\*?\}|\||```|~~~|</\w+>|^\s*[-=*_]{3,}|https?://\S+"
_ENDED = rf"(?:{_STOP}|{_BLOCK_END})\s*$"
_PARTICLES = (
    "를|에서|에게|으로|하고|하며|하여|되어|지만|으며|므로|면서|도록|하면|[하되있없]는|에는|이는"
    "|[하되]게|[해돼]야|거나|[한된할될]지|까지|부터|보다|처럼"
    "|이며|[이으되려]면|[라해어]서|에도"
)
_CONNECTIVES = (
    "및|또는|그리고|그러나|위해|위한|대한|대해|관한|통해|통한|따라|따른|수|이|그|각"
    "|이용해|사용해|활용해"
)
_DANGLING = "(?:{})\\s*$".format(
    "|".join(
        [
            r"[가-힣]\)?[,、，(][\s*]*|[가-힣]\s\(",
            rf"[가-힣\w)`]({_PARTICLES})|[가-힣\s][^마가노고]을|[가-힣][는은에]|[\w)`*](을|이|가|의|에|로|와|과)|\s({_CONNECTIVES})",
            r"[a-z]+ [a-z]+ [a-z]+(,| (and|or|the|of|to|is|are|a|an|with|that|which))",
        ]
    )
)
_LEFT_OPEN = (
    r"(?:[가-힣].*\([^()]*|\([^()]*[가-힣][^()]*|\\[\[(][^\])]*|^\s*\|.*[가-힣][^|]*"
    r"|(^|\s)\*\*[^*\s][^*]*\*?|[가-힣][^`]*\s`[^`]*|[가-힣]\**:\**|“[^”]*)$"
)
"""A bracket, a formula, a table row, bold text, inline code, a quotation, or a final colon."""
_MARKER_ONLY = r"^\s*(\d{1,2}[.)]|[-*+•]|#+)[\s*]*$|^#{2,4}\s[^:]*[\pL][^:]*$"
_IN_WORDS = r"""(?:[가-힣][^;{}]*|[\pL,'’-]+ [\pL,'’-]+ [\pL,'’-]+ [\w,'’ -]*)$"""
"""Prose, and not code."""
_NEW_SENTENCE = r"""[가-힣a-z)][.!?]["”'*]* +[^\s.!?(\[#][^.!?]*[^.!?)\]\s]$"""
_ITEM = r"^\s*([-*+•·–ㆍ‑]|\d+[.)]|\(\d+\)|[①-⑳]|[a-zA-Z가-하][.)])\s"
_LABELLED = (
    r"^[^\pL\pN]*(최종 ?)?(정답|답변|답|결론|결과|출처|날짜|작성자?"
    r"|(?i:(the |final )*answer|output))"
    r"[^:]{0,8}:[\s*]*[^\s*]|^\s*(#[^\s#]|####\s*[-$]?\d|//|[—–])"
)
_CLOSED = (
    r"""(?:[)\]}"”’」』]|\S\*\*|: *\S*\d\S*|[=≈→⇒][^=]*\d[^\d가-힣]{0,8}[가-힣]{0,2}"""
    r"|[가-힣][함됨임]|\s것|(?:드림|올림|배상|귀하))\**$"
)
"""A bracket, bold text, a labelled or computed value, a note's ending, or a signature."""
_LEAD_IN = r"(:|\*\*|---|```|\\\]|\$\$|\|)$"
_SHORT_WORDS = "것등시수개원명점배년월일분초장권표중때후전용형식법값키팀책곳줄층대회위호"
_LONE_SYLLABLE = rf"[^,][\s`)*][^\P{{Hangul}}{_SHORT_WORDS}]$"
"""Few words have only one, so it is the start of a longer word or a particle."""
_SIGN_OFF = r"(?i)(감사합니다|고맙습니다|드림|올림|regards|sincerely|thank you|thanks)\W*$"

_CONVENTION = 0.5
_FEWEST_ROWS = 20
"""With fewer, a corpus says nothing about its own answers."""
_NEAR_THE_LIMIT = 0.75
"""Tokens vary in size, so answers of one token count spread over this share of the longest."""


class Ending(IntEnum):
    ENDED = 0
    OPEN = 1
    CUT = 2
    """Unless most of the corpus ends this way."""


class Endings(NamedTuple):
    """An element for each answer."""

    kinds: I8
    shapes: U32
    """A hash of the last word, with any number as 0."""
    sizes: I32
    """In bytes, which follow tokens more closely than characters do."""


class _LastLines(NamedTuple):
    """The start and the end of each last line and of the line above, as bytes with offsets."""

    heads: tuple[U8, I64]
    tails: tuple[U8, I64]
    above_heads: tuple[U8, I64]
    above_tails: tuple[U8, I64]
    earlier: tuple[U8, I64]
    """The end of the nearest line above that is no heading or lead-in."""
    is_left_open: Bools
    """A code fence or a displayed formula never closes."""
    has_sentences: Bools
    shapes: U32


def without_end_tokens(answers: Texts) -> tuple[Texts, Bools]:
    """Each answer less a stray `<|im_end|>` or the like at its end, and which had one."""
    found = matching(answers, _END_TOKENS, _end_in_bracket(answers))
    found &= ~matching(answers, "<s>", found)  # HTML's strike-through
    if not found.any():
        return answers, found
    array, mask = answers.to_arrow(), to_arrow(found)
    trimmed = pc.replace_substring_regex(array.filter(mask), _END_TOKENS, "")
    return Texts.from_arrow(pc.replace_with_mask(array, mask, trimmed)), found


@inline
def _trimmed_end(text: U8, end: int) -> int:
    while end > 0 and text[end - 1] <= 32:
        end -= 1
    return end


@inline
def _line_start(text: U8, end: int) -> int:
    while end > 0 and text[end - 1] != 10:
        end -= 1
    return end


@kernel
def _end_in_bracket(texts: Texts) -> Bools:
    found = np.zeros(len(texts.offsets) - 1, np.bool_)
    for row in range(len(found)):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        end = _trimmed_end(text, len(text))
        found[row] = end > 0 and text[end - 1] in (62, 93)  # > and ]
    return found


@inline
def _is_fence(text: U8, start: int) -> bool:
    while start < len(text) and text[start] in (9, 32):
        start += 1
    if start + 3 > len(text) or not text[start] == text[start + 1] == text[start + 2] == 96:
        return False
    for i in range(start + 3, len(text)):
        if text[i] == 10 or (text[i] == 96 and text[i - 1] != 96):
            return bool(text[i] == 10)  # backticks later on the line make it inline code
    return True


@inline
def _has_open_fence(text: U8, last_line: int, end: int) -> bool:
    has_backtick = fenced = False
    for i in range(len(text)):
        has_backtick |= text[i] == 96
    for i in range(len(text) if has_backtick else 0):
        if i == 0 or text[i - 1] == 10:
            fenced ^= _is_fence(text, i)
    if fenced and end > 2 and text[end - 1] == text[end - 2] == text[end - 3] == 96:
        return _is_fence(text, last_line) and end - last_line > 3  # else a sloppy close
    return fenced


@inline
def _has_sentence(text: U8) -> bool:
    """Whether a word ends with a full stop somewhere."""
    for i in range(1, len(text) - 1):
        if text[i] == 46 and text[i - 1] >= 97 and text[i + 1] <= 32:
            return True
    return False


@inline
def _append(text: U8, start: int, end: int, lines: tuple[U8, I64], row: int) -> None:
    """Copy the whole characters of `text[start:end]`."""
    data, offsets = lines
    while start < end and text[start] & 0xC0 == 0x80:
        start += 1
    while start < end < len(text) and text[end] & 0xC0 == 0x80:
        end -= 1
    for i in range(end - start):
        data[offsets[row] + i] = text[start + i]
    offsets[row + 1] = offsets[row] + end - start


@inline
def _shape(text: U8, line: int, end: int) -> int:
    shape = 0
    i = end
    while i > line and text[i - 1] > 32:
        i -= 1
        if not 48 <= text[i] <= 57:
            shape = (shape * 31 + text[i]) & 0xFFFFFFFF
    return shape


@inline
def _has_open_formula(text: U8, end: int) -> bool:
    """Whether a `\\[` on a line of its own is the last of the formula brackets near the end."""
    for i in range(end - 1, max(end - _TAIL_BYTES * 2, 0), -1):
        if text[i - 1] == 92 and text[i] in (91, 93):
            return bool(text[i] == 91 and (i + 1 == len(text) or text[i + 1] == 10))
    return False


@kernel
def _room(rows: int, size: int) -> tuple[U8, I64]:
    return np.empty(rows * size, np.uint8), np.zeros(rows + 1, np.int64)


@kernel
def _last_lines(texts: Texts) -> _LastLines:
    rows = len(texts.offsets) - 1
    found = _LastLines(
        _room(rows, _HEAD_BYTES),
        _room(rows, _TAIL_BYTES),
        _room(rows, _HEAD_BYTES),
        _room(rows, _HEAD_BYTES),
        _room(rows, _HEAD_BYTES),
        np.zeros(rows, np.bool_),
        np.zeros(rows, np.bool_),
        np.zeros(rows, np.uint32),
    )
    for row in range(rows):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        end = _trimmed_end(text, len(text))
        start = _line_start(text, end)
        _append(text, start, min(start + _HEAD_BYTES, end), found.heads, row)
        _append(text, max(start, end - _TAIL_BYTES), end, found.tails, row)
        found.is_left_open[row] = _has_open_fence(text, start, end) or _has_open_formula(text, end)
        found.has_sentences[row] = _has_sentence(text)
        found.shapes[row] = _shape(text, start, end)
        end = _trimmed_end(text, start)
        start = _line_start(text, end)
        _append(text, start, min(start + _HEAD_BYTES, end), found.above_heads, row)
        _append(text, max(start, end - _HEAD_BYTES), end, found.above_tails, row)
        while end > 0 and (text[end - 1] in (42, 45, 58, 96) or text[_line_start(text, end)] == 35):
            end = _trimmed_end(text, _line_start(text, end))  # past * - : ` and #
        _append(text, max(end - _HEAD_BYTES, 0), end, found.earlier, row)
    return found


def find_endings(answers: Texts, had_end_token: Bools) -> Endings:
    """A model that wrote its end token had finished."""
    lines = _last_lines(answers)
    head, tail, above_head, above_tail, earlier = (
        composed(Texts.over(data[: offsets[-1]], offsets)) for data, offsets in lines[:5]
    )
    sizes = np.diff(answers.offsets).astype(np.int32)
    may_be_cut, has_above = ~had_end_token & (sizes > 0), np.diff(above_tail.offsets) > 0
    is_open = may_be_cut & ~matching(tail, _ENDED, may_be_cut)
    cut = lines.is_left_open & may_be_cut
    for row in np.flatnonzero(matching(head, r"^\s*\d{1,2}\.?$", may_be_cut & has_above)).tolist():
        cut[row] |= _is_next_number(answers.string(row))

    # Each test sees only the answers that are still in doubt, which keeps it cheap.
    doubted = is_open & ~cut & ~matching(head, _LABELLED, is_open)
    in_words = matching(tail, _IN_WORDS, doubted)
    in_words &= ~matching(head, r"^\s*# ", in_words & has_above)  # a comment in code
    cut |= matching(tail, _NEW_SENTENCE, in_words)
    cut |= matching(tail, _DANGLING, in_words & ~cut & (has_above | (sizes > _BARE_PHRASE)))
    doubted &= ~cut & (in_words | lines.has_sentences)
    cut |= matching(tail, _LEFT_OPEN, doubted) | matching(head, _MARKER_ONLY, doubted & has_above)

    # What is left is a line of prose without a stop. The lines above show whether it needed one.
    doubted = in_words & ~cut
    doubted &= ~matching(tail, _CLOSED, doubted) & ~matching(earlier, _SIGN_OFF, doubted)
    cut |= matching(earlier, rf"[.!?]{_CLOSERS}$", doubted)
    in_korean = matching(tail, "[가-힣]", doubted & ~cut)
    is_item, follows_item = (matching(line, _ITEM, in_korean) for line in (head, above_head))
    follows_lead_in = matching(above_tail, _LEAD_IN, in_korean) | matching(
        above_head, "^#", in_korean
    )
    is_long = np.diff(tail.offsets) >= _LONG_LINE
    cut |= is_item & (follows_lead_in | ~follows_item) & has_above  # a list of one item
    cut |= matching(tail, _LONE_SYLLABLE, in_korean & has_above)
    is_verse = matching(above_tail, r"[\pL,]$", in_korean) & ~follows_item & ~follows_lead_in
    cut |= in_korean & ~is_item & ~is_verse & (lines.has_sentences | follows_lead_in)
    cut |= in_korean & ~is_item & is_long & (lines.has_sentences | ~has_above)
    kinds = np.select([cut, is_open], [Ending.CUT, Ending.OPEN], Ending.ENDED).astype(np.int8)
    return Endings(kinds, lines.shapes, sizes)


def _is_next_number(answer: str) -> bool:
    """Whether a last line that is only a number continues the answer's numbered list."""
    *above, last = answer.rstrip()[-4000:].splitlines()
    numbers = re.findall(r"^\W*(\d+)\.\s", "\n".join(above), re.M)
    announced = "".join(above).rstrip(" *").endswith((":", "답", "</think>"))
    expected = str(int(last.strip(" .\t")) - 1)
    return not announced and (last.endswith(".") or expected in numbers[-3:])


def unfinished(endings: Endings) -> Bools:
    """Of all the answers of one file."""
    kinds, shapes, sizes = endings
    cut = kinds == Ending.CUT
    if len(kinds) < _FEWEST_ROWS:
        return cut  # type: ignore[no-any-return]
    distinct, counts = np.unique(shapes[kinds != Ending.ENDED], return_counts=True)
    conventions = distinct[counts > _CONVENTION * len(kinds)]
    is_open = (kinds != Ending.ENDED) & ~np.isin(shapes, conventions)
    is_long = sizes >= _NEAR_THE_LIMIT * np.percentile(sizes, 99)
    if _FEWEST_ROWS / 4 <= is_long.sum() < len(kinds):
        is_pile = (
            is_long.mean() >= 0.05 and is_open[is_long].mean() >= 0.6 + is_open[~is_long].mean() / 2
        )
        cut |= is_long & is_pile
    return cut & is_open  # type: ignore[no-any-return]
