"""What a row gives as its answer, which only its unfolded text shows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from glan.audit.lexical.probes import Probes
from glan.audit.lexical.rows import FoldedRows
from glan.corpus.batch import Batch
from glan.kernels.arrays import I64, Bools
from glan.text.folding import as_string
from glan.text.signs import fold_with_places

RowTexts = list[tuple[str, bool]]
"""Each field's text, and whether it is a reply."""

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


@dataclass(frozen=True)
class RowReplies:
    """For these pairs of a wanted probe and a row."""

    batch: Batch
    rows: FoldedRows
    probes: Probes
    wanted: I64
    row_of: I64

    def state_answer(self, asked: Bools) -> Bools:
        return self._each_pair(_states_anywhere, asked)

    def state_other_answer(self, asked: Bools) -> Bools:
        return self._each_pair(_states_another, asked)

    def _each_pair(self, test: Callable[[str, RowTexts], bool], asked: Bools) -> Bools:
        found = np.zeros(len(asked), np.bool_)
        for pair in np.flatnonzero(asked).tolist():
            part = self.probes.answer[self.wanted[pair]]
            answer = self.probes.codes[self.probes.offsets[part] : self.probes.offsets[part + 1]]
            found[pair] = test(as_string(answer), self._texts(self.row_of[pair]))
        return found

    def _texts(self, row: int) -> RowTexts:
        fields = self.rows.fields[self.rows.first_fields[row] : self.rows.first_fields[row + 1]]
        named = zip(fields.tolist(), self.batch.field_names(fields), strict=True)
        return [(self.batch.fields.text(field), name == "answer") for field, name in named]
