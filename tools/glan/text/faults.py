"""Answers that no model should learn from: loops, refusals, and those that stop mid-sentence."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.kernel import Array, inline, kernel
from glan.text.arrays import to_arrow, to_numpy
from glan.text.loops import first_repeats
from glan.text.normalise import composed
from glan.text.utf8 import Texts, lengths

_REFUSAL_CHARS = 400
"""A longer answer that opens with an apology usually goes on to answer."""
_SHORT_CHARS = 60
"""A one-line answer of this size may be a name or a number."""
_LINE_BYTES = 400

_CANNOT = r"수(가|는)? ?없|어렵습니다|불가능합니다|못합니다|않겠습니다"
_REFUSAL_HINT = f"{_CANNOT}|모르겠|(?i:know|can.?t|cannot|able)"
"""Every refusal has one of these, and the full pattern is slow to compile."""
_REFUSAL = "|".join(
    [
        r"^\W*DO NOT KNOW\b|DO NOT KNOW\W*$",
        rf"^\W*(정말 )?(죄송|미안|유감)[^\n]{{0,160}}({_CANNOT}|모르겠)",
        r"^\W*(저는|저로서는|AI|인공지능|(이|그|해당) (질문|요청))[^\n]{0,80}"
        rf"(답변|대답|답|도움|도와|응답|정보)[^\n]{{0,12}}(드릴|드리기|할|하기|줄) ?({_CANNOT})",
        r"^\W*(잘 )?모르겠습니다\W*$",
        r"(?i:^\W*(I(.m| am) sorry|I apologi[sz]e|sorry|as an AI)"
        r"[^\n]{0,160}(can.?t|cannot|unable|not able))",
        r"(?i:^\W*I (can.?t|cannot|am unable to|do not know|don.t know)\b)",
    ]
).replace(r"\W", r"[^\pL\pN]")

# The rest are matched against an answer's last line. With one `$`, RE2 reads from the end.
_CLOSERS = r"""[\s*_`"'”’)\]}」』>\x{FE0F}]*"""
_FINAL_ENDINGS = (
    "니다|니까|시오|[았었했한된는있없이하같]다|[세해에예어아네나까지군]요|[하어여]라"
    "|[했있없았었]음|[가-힣][함됨임]"
)
_ENDED = "(?:{})\\s*$".format(
    "|".join(
        [
            rf"([.!?。！？…~∎□\p{{So}}]|{_FINAL_ENDINGS}){_CLOSERS}",
            # A formula, a table row, a fence, a tag or a rule.
            r"\$|\\\]|\\\)|\\end\{\w+\*?\}|\||```|~~~|</\w+>|^\s*[-=*_]{3,}",
            rf"[=≈→⇒][^=]*[\pN\p{{Latin}}\p{{Greek}})%°원개명배년]{_CLOSERS}",
            r"[.!?]\s*[(\[][^()\[\]]*[)\]]|https?://\S+",
        ]
    )
)
_CONCLUSION = r"[\s*#]*(최종 ?)?(정답|답변|답|결론|결과|출처|(?i:answer))[^:]{0,8}:[\s*]*[^\s*]"
_ITEM = r"\s*([-*+•·]|\d+[.)]|\(\d+\)|[①-⑳]|[a-zA-Z가-하][.)])\s+\S"
_DANGLING = "|".join(
    [
        r"[,:;、，(\[{=+/\\][\s*]*$|\s-\s*$|\([^)]*$|\\\[[^\]]*$|^\s*#+\s",
        r"^\s*(\d+[.)]|[-*+•])[\s*]*$|^[^*]*(\*\*[^*]*\*\*[^*]*)*\*\*[^*\s][^*]*$",  # open bold
        r"[가-힣](를|는|에서|에게|으로|하고|하며|하여|되어|지만|으며|므로|면서|도록|하면|에)\s*$",
        r"(^|\s)(및|또는|그리고|위해|위한|대한|대해|통해|따라|수|and|or|the|of|to|as|is|are)\s*$",
        r"[가-힣][^마가노고]을\s*$",
    ]
)
_BARE_NUMBER = r"^\s*\d+\.\s*$"


class Faults(NamedTuple):
    loop_start: Array
    """The character at which a loop first repeats, or -1."""
    refusal: Array
    unfinished: Array


@inline
def _is_fence(text: Array, start: int) -> bool:
    while start < len(text) and text[start] in (9, 32):
        start += 1
    if start + 3 > len(text) or not text[start] == text[start + 1] == text[start + 2] == 96:
        return False
    for i in range(start + 3, len(text)):
        if text[i] == 10 or (text[i] == 96 and text[i - 1] != 96):
            return bool(text[i] == 10)  # backticks later on the line make it inline code
    return True


@kernel
def _endings(texts: Texts) -> tuple[Array, Array, Array, Array]:
    """Each text's last line with its offsets, whether there are others, and if a fence is open."""
    rows = len(texts.offsets) - 1
    lines, offsets = np.empty(rows * _LINE_BYTES, np.uint8), np.zeros(rows + 1, np.int64)
    multiline, fenced = np.zeros(rows, np.bool_), np.zeros(rows, np.bool_)
    for row in range(rows):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        start = end = len(text)
        while end > 0 and text[end - 1] <= 32:
            start = end = end - 1
        while start > max(0, end - _LINE_BYTES) and text[start - 1] != 10:
            start -= 1
        while start < end and text[start] & 0xC0 == 0x80:
            start += 1
        offsets[row + 1], multiline[row] = offsets[row] + end - start, start > 0
        for i in range(end - start):
            lines[offsets[row] + i] = text[start + i]
        has_backtick = False
        for i in range(len(text)):
            has_backtick |= text[i] == 96
        for i in range(len(text) if has_backtick else 0):
            if i == 0 or text[i - 1] == 10:
                fenced[row] ^= _is_fence(text, i)
        if fenced[row] and end > 2 and text[end - 1] == text[end - 2] == text[end - 3] == 96:
            fenced[row] = _is_fence(text, start)  # closed at the end of a line of code
    return lines[: offsets[-1]], offsets, multiline, fenced


def _matches(array: pa.Array, pattern: str, among: Array) -> Array:
    found = np.zeros(len(array), np.bool_)
    if among.any():
        found[among] = to_numpy(pc.match_substring_regex(array.filter(to_arrow(among)), pattern))
    return found


def _follows_sentences(answer: str) -> bool:
    """Whether the list item before the last ends in a full stop, so that the last should too."""
    earlier = (line.rstrip() for line in reversed(answer.rstrip()[-2000:].splitlines()[:-1]))
    items = (line for line in earlier if re.match(_ITEM, line) and not line.endswith((":", "**")))
    return next(items, "").endswith(".")


def find_faults(answers: Texts) -> Faults:
    sizes, every = lengths(answers), np.ones(answers.rows, np.bool_)
    data, offsets, multiline, fenced = _endings(answers)
    lines = composed(Texts.over(data, offsets)).to_arrow()
    ended = _matches(lines, _ENDED, every)
    may_be_fragment = ~ended & (
        _matches(lines, rf"^(?:{_ITEM}|{_CONCLUSION})", ~ended)
        | (~multiline & (sizes <= _SHORT_CHARS))
    )
    ended |= may_be_fragment & ~_matches(lines, _DANGLING, may_be_fragment)
    for row in np.flatnonzero(_matches(lines, r"[가-힣]$", may_be_fragment & ended & multiline)):
        ended[row] = not _follows_sentences(answers.string(int(row)))
    ended &= ~fenced & ~_matches(lines, _BARE_NUMBER, ended & multiline)
    refusal = refusals(answers)
    return Faults(first_repeats(answers), refusal, ~ended & ~refusal)


def refusals(answers: Texts) -> Array:
    found = lengths(answers) <= 3 * _REFUSAL_CHARS  # decomposed Hangul is up to three times as long
    short = composed(Texts.from_arrow(answers.to_arrow().filter(to_arrow(found))))
    hinted = _matches(short.to_arrow(), _REFUSAL_HINT, lengths(short) <= _REFUSAL_CHARS)
    found[found] = _matches(short.to_arrow(), _REFUSAL, hinted)
    return found
