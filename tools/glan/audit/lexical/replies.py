"""From evidence to matches, with a look at the row's own text where folding drops too much."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial

import numpy as np

from glan.audit.lexical.evidence import Evidence
from glan.audit.lexical.index import Lookup
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.rows import FoldedRows
from glan.audit.lexical.verdict import Surroundings, judge, score
from glan.audit.matches import Matches
from glan.corpus.batch import Batch
from glan.kernels.arrays import I8, I64, Bools
from glan.text.folding import fold_with_places

RowTexts = list[tuple[str, bool]]
"""Each field's text, and whether it is a reply."""

_OPENS = re.compile(r"""(\A|[\n:："'“‘「『<\[(>]|\\n|[.?!]\s)[\W_]*\Z""")
_CLOSES = re.compile(r"""[^\w\n]*?(\Z|[\n"'”’」』>\])<]|\\n|\?|[.!]\s)""")
_ANNOUNCES = re.compile(r"(답은?|답변|answer(is)?|boxed)(.번?)?\Z")
"""What comes before a stated answer, folded. An option's label may stand between."""
_OPENING = re.compile(
    r"\W*(?:정?답은?|(?i:(?:the )?answer(?: is)?))?[\s:*]*(?:\(?[A-E1-5][.)번]\s|[①-⑤])?(.{1,300}?)"
    r"(?:입니다|이다)?\W*(?:\n|\Z)"
)
"""A reply's first line, less "정답은", a label and "입니다"."""
_OPTION_MARK = re.compile(r"(?:^|\s)(?:\(?[A-J1-9가-마][.)]\s|[①-⑩])")
_SAME_ANSWER = 0.8
"""The similarity of two spellings of one answer."""
_SHORT_FIELD = 30
"""Letters beside the answer. So short a field says nothing but its answer."""
_CONTEXT = 20


def _folded_part(probes: Probes, part: int) -> str:
    codes = probes.codes[probes.offsets[part] : probes.offsets[part + 1]]
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _sides_set_apart(stem: str, text: str) -> int:
    folded, places = fold_with_places(text)
    best, at = 0, -1
    while best < 2 and (at := folded.find(stem, at + 1)) >= 0:
        start, end = places[at], places[at + len(stem) - 1] + 1
        before = text[max(start - _CONTEXT, 0) : start]
        opens = _OPENS.search(before if start <= _CONTEXT else f"x{before}")
        best = max(best, bool(opens) + bool(_CLOSES.match(text, end)))
    return best


def _states(answer: str, text: str, is_reply: bool) -> bool:
    """A reply may open with the answer or be little else. Any other text must announce it."""
    folded, places = fold_with_places(text)
    at = -1
    while (at := folded.find(answer, at + 1)) >= 0:
        start, end = places[at], places[at + len(answer) - 1] + 1
        splits_number = any(
            text[inner].isdigit() and outer.isdigit()
            for inner, outer in ((start, text[start - 1 : start]), (end - 1, text[end : end + 1]))
        )
        is_plain = is_reply and (at <= 2 or len(folded) - len(answer) <= _SHORT_FIELD)
        if not splits_number and (is_plain or _ANNOUNCES.search(folded, max(at - 12, 0), at)):
            return True
    return False


def _states_anywhere(answer: str, texts: RowTexts) -> bool:
    return any(_states(answer, text, is_reply) for text, is_reply in texts)


def _states_another(answer: str, texts: RowTexts) -> bool:
    """What the reply opens with must be one of the question's options, word for word."""
    asked = (_OPTION_MARK.split(text)[1:] for text, is_reply in texts if not is_reply)
    options = {fold_with_places(each.partition("\n")[0])[0] for own in asked for each in own}
    for text in (text for text, is_reply in texts if is_reply):
        opening = _OPENING.match(text)
        said = fold_with_places(opening[1] if opening else "")[0]
        if len(said) > 1 and said in options:
            return SequenceMatcher(None, said, answer, autojunk=False).ratio() < _SAME_ANSWER
    return False


def _surroundings(
    batch: Batch, rows: FoldedRows, probes: Probes, wanted: I64, row_of: I64, held: Evidence
) -> Surroundings:
    """For these pairs of a wanted probe and a row."""

    def set_apart(asked: Bools) -> I8:
        sides, pairs = np.zeros(len(asked), np.int8), np.flatnonzero(asked)
        fields, _ = rows.locate(row_of[pairs], held.start[pairs])
        for pair, field in zip(pairs.tolist(), fields.tolist(), strict=True):
            first = probes.parts[wanted[pair]]
            stems = map(
                partial(_folded_part, probes), range(first, first + probes.stems[wanted[pair]])
            )
            sides[pair] = _sides_set_apart(max(stems, key=len), batch.fields.text(field))
        return sides

    def each_pair(test: Callable[[str, RowTexts], bool], asked: Bools) -> Bools:
        found = np.zeros(len(asked), np.bool_)
        for pair in np.flatnonzero(asked).tolist():
            row, answer = row_of[pair], _folded_part(probes, probes.answer[wanted[pair]])
            fields = rows.fields[rows.first_fields[row] : rows.first_fields[row + 1]]
            named = zip(fields.tolist(), batch.field_names(fields), strict=True)
            found[pair] = test(answer, [(batch.fields.text(f), n == "answer") for f, n in named])
        return found

    return Surroundings(
        set_apart, partial(each_pair, _states_anywhere), partial(each_pair, _states_another)
    )


def judge_pairs(
    batch: Batch, rows: FoldedRows, lookup: Lookup, wanted: I64, row_of: I64, held: Evidence
) -> Matches:
    """A match for each pair, with its probe in place of an item."""
    whole = lookup.extent.of(wanted)
    reasons = judge(held, whole, _surroundings(batch, rows, lookup.probes, wanted, row_of, held))
    fields = batch.field_names(rows.locate(row_of, held.start)[0])
    return Matches.of(wanted, row_of, fields, score(held, whole), reasons)
