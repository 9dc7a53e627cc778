"""Cutting one answer where a reader would."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from glan.text.sentences import sentence_ends

_PARAGRAPH_REACH = 0.8
_SENTENCE_REACH = 0.5
"""A boundary is near if it keeps this share of the budget."""

_MARKUP = re.compile(r"[`~$\\|]")
_OPENER = re.compile(
    r"^(?P<indent>[ \t>]*(?:[-*+] |\d+[.)] )?)(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)"
    r"|(?P<row>^[ \t]*\|.*|^[^|\n`$\\]*+(?:\|[^|\n`$\\]*+)++$)"
    r"|(?P<display>\$\$|\\\[|\\\(|\\begin\{[\w*]{1,30}\})"
    r"|\\[$\\]"
    r"|(?P<inline>\$(?:\\.|[^$\n\\]){1,2000}+\$|``[^`\n]{1,2000}+``|`[^`\n]{1,2000}+`)",
    re.M,
)
_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)"}


class Cut(NamedTuple):
    end: int
    closer: str = ""
    """What closes a code fence that had to be cut."""

    def apply(self, text: str) -> str:
        return text[: self.end] + self.closer


class _Span(NamedTuple):
    start: int
    end: int
    closer: str = ""


@cache
def _closing_fence(fence: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t>]*+{fence}{fence[0]}*+[ \t\r]*$", re.M)


def _next_opener(text: str, at: int, end: int) -> re.Match[str] | None:
    """The slow pattern is tried only on the lines that have one of its marks."""
    while mark := _MARKUP.search(text, at, end):
        line_start = max(text.rfind("\n", at, mark.start()) + 1, at)
        at = text.find("\n", mark.start(), end) + 1 or min(end, len(text))
        if found := _OPENER.search(text, line_start, at):
            return found
    return None


def _spans(text: str, limit: int) -> Iterator[_Span]:
    """The fences, formulas, table rows and inline code that start within the limit."""
    at, never_closed = 0, set[str]()
    while (found := _next_opener(text, at, limit + 5000)) and found.start() < limit:
        at = found.end()
        if fence := found["fence"]:
            closing = _closing_fence(fence).search(text, at)
            at = closing.end() if closing else len(text) + 1
            indent = re.sub(r"[^\t>]", " ", found["indent"])
            yield _Span(found.start(), at, f"\n{indent}{fence}")
        elif opener := found["display"]:
            closer = _CLOSERS.get(opener) or opener.replace("begin", "end", 1)
            end = -1 if closer in never_closed else text.find(closer, at)
            if end < 0:
                never_closed.add(closer)
            else:
                at = end + len(closer)
                yield _Span(found.start(), at)
        elif found["row"] or found["inline"]:
            yield _Span(found.start(), at)


def _splits_character(text: str, at: int) -> bool:
    """Between a letter and its marks, the jamo of a syllable, or the parts of an emoji."""
    code = ord(text[at])
    if 0x1F1E6 <= code <= 0x1F1FF:  # flags are pairs
        return (at - len(text[:at].rstrip("".join(map(chr, range(0x1F1E6, 0x1F200)))))) % 2 == 1
    return (
        unicodedata.category(text[at])[0] == "M"
        or "\u200d" in text[at - 1 : at + 1]
        or 0x1160 <= code <= 0x11FF
        or 0x1F3FB <= code <= 0x1F3FF
        or 0xE0020 <= code <= 0xE007F
    )


def _whole_characters(text: str, end: int) -> int:
    while 0 < end < len(text) and _splits_character(text, end):
        end -= 1
    return end


def _inside_fence(text: str, fence: _Span, limit: int, may_split_line: bool) -> Cut | None:
    """The whole lines of code that fit; part of one only if nothing precedes the fence."""
    body, room = text.find("\n", fence.start) + 1, limit - len(fence.closer)
    if not 0 < body < room:
        return None
    end = text.rfind("\n", body, room + 1)
    if end < 0 and may_split_line and not text[: fence.start].strip():
        end = _whole_characters(text, room)
    return Cut(end, fence.closer) if end > 0 and text[body:end].strip() else None


def _boundaries(text: str, limit: int) -> Iterator[int]:
    """Ends of paragraphs, sentences and lines to cut at, best first."""

    def backwards(mark: str, reach: int) -> Iterator[int]:
        at = limit + len(mark)
        while (at := text.rfind(mark, reach, at)) > 0:
            yield at

    def introduces(end: int) -> bool:
        line = text[text.rfind("\n", 0, end) + 1 : end].strip()
        return line.startswith("#") or line.rstrip("*").endswith(":")

    def ends_after(start: int) -> list[int]:
        lines = [
            end for end in backwards("\n", start) if text[end - 1] != "\n" and not introduces(end)
        ]
        return sorted([*sentence_ends(text, max(start - 4, 0), limit), *lines], reverse=True)

    paragraphs = backwards("\n\n", int(_PARAGRAPH_REACH * limit))
    yield from (end for end in paragraphs if not introduces(end))
    yield from ends_after(int(_SENTENCE_REACH * limit))
    yield from ends_after(0)  # a short answer that is whole beats a long one that is not


def clip(text: str, limit: int, loop_start: int = -1) -> Cut:
    """A prefix that is within the limit with its closer. It is empty if no sound one exists."""
    if len(text) <= limit:
        return Cut(len(text))
    at_loop = 0 < loop_start <= limit
    reach = loop_start if at_loop else limit
    spans = list(_spans(text, reach))
    starts = [span.start for span in spans]

    def around(end: int) -> _Span | None:
        index = bisect_left(starts, end) - 1
        return spans[index] if index >= 0 and end < spans[index].end else None

    if span := around(reach):
        must_cut = span.closer and span.start < _PARAGRAPH_REACH * reach
        room = min(limit, reach + len(span.closer))
        if must_cut and (cut := _inside_fence(text, span, room, may_split_line=not at_loop)):
            return cut
        reach = span.start
    if (
        at_loop
        and reach == loop_start
        and sentence_ends(text, max(reach - 5, 0), reach)[-1:] == [reach]
    ):
        end: int | None = reach
    else:
        end = next((end for end in _boundaries(text, reach) if not around(end)), None)
    if end is None and not at_loop:  # one sentence fills the whole budget
        space = text.rfind(" ", int(_SENTENCE_REACH * reach), reach + 1)
        end = space if space > 0 else _whole_characters(text, reach)
        end = span.start if (span := around(end)) else end
    kept = text[: end or 0].rstrip()
    return Cut(len(kept) if not at_loop or any(map(str.isalpha, kept)) else 0)
