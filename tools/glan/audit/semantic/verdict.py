"""Whether a passage says what an item says.

No one figure decides that. A cosine of 0.8 is reached by two thirds of real translations, and by
unrelated rows for one item in seven. So each kind of evidence adds points, and the sum is judged.

    item     Janet's ducks lay 16 eggs per day. She eats three … How much does she make?
    passage  제넷의 오리는 하루에 16개의 알을 낳습니다. 3개를 먹고 … 얼마나 벌까요?

Here the encoder finds them close, their pieces pair up, they share their numbers, both ask, and the
item's other candidates lie far behind: TRANSLATED. With 18 eggs it would be OTHER_NUMBERS.

The points start from a logistic regression, and were tuned on the even halves of GSM8K,
Arena-Hard and KorSTS, against real look-alikes. docs/accuracy.md reports the odd halves.
"""

import re
from typing import NamedTuple

import numpy as np

from glan.audit.reasons import Reason
from glan.kernels.arrays import F32, F64, I8, I64, Bools

HIGHEST_COSINE = 0.92
"""More earns nothing, so a pair that would not be flagged at this cosine needs no encoder."""
_FLAGGED = 10.75
_FOR_REVIEW = _FLAGGED - 1
SHORT_WORDS = 8
# For pairs in one script, then for pairs across scripts:
_LOWEST_CROWD = np.array([0.34, 0.26])
"""In a small corpus nothing else comes close, which is no reason to trust a pair more."""
_HIGHEST_CROWD = np.array([0.56, 0.40])
"""Many rewordings of one item crowd each other, which is no reason to doubt the best of them."""

_ASKS = re.compile(
    r"[?？]|(?:시오|세요|줘|줄래|하라|해라|여라|보자|봐|까|까요|나요|인가|는가|바랍니다|싶어요?|싶습니다)(?![가-힣])"
    r"|(?i:\b(?:please|how|what|which|why|write|explain|give|describe|create|make|show|list|provide"
    r"|find|calculate|determine|tell|help|design|generate|prove|implement|i want|i need)\b)"
)


class Evidence(NamedTuple):
    """An element for each pair."""

    is_across: Bools
    """One is in Latin letters, and the other is not."""
    closeness: F32
    coverage: F32
    imbalance: F32
    is_cut: Bools
    """The passage starts or ends inside a sentence."""
    is_short: Bools
    """The wording has at most SHORT_WORDS words. Some phrase of a large corpus means the same."""
    is_partial: Bools
    """The wording is a stem without its options."""
    shared_numbers: I64
    missing_numbers: I64
    added_numbers: I64
    swapped_numbers: I64
    stops_asking: Bools
    """The item asks for something, and the passage only states. So does a statute on its topic."""
    cosine: F64
    """Scaled so that unrelated text has 0, whatever the encoder."""
    crowd: F64
    """The closeness of the item's next best candidates."""


def asks(text: str) -> bool:
    return _ASKS.search(text) is not None


def points(found: Evidence) -> F64:
    across = found.is_across.astype(np.int64)
    crowd = found.crowd.clip(_LOWEST_CROWD[across], _HIGHEST_CROWD[across])
    return np.asarray(
        10 * np.minimum(found.cosine, HIGHEST_COSINE)
        + 15 * found.coverage
        + 9 * found.closeness
        - 26 * crowd
        + 1.3 * found.is_across
        - 1.6 * found.imbalance
        - 0.5 * found.is_cut
        - 3.5 * (found.is_cut & found.is_across & found.is_short)
        - 1.0 * found.is_partial
        - np.where(found.is_across, 3.5, 7) * found.stops_asking
        + 0.3 * np.minimum(found.shared_numbers, 3)
        - 2.0 * np.minimum(found.missing_numbers, 2)
        - 1.5 * np.minimum(found.added_numbers, 2)
    )


def may_be_flagged(found: Evidence) -> Bools:
    """Were it not for swapped numbers, which send a pair to review."""
    return points(found) >= _FLAGGED


def judge(found: Evidence) -> I8:
    """A `Reason` for each pair."""
    total = points(found)
    # One number in place of another makes another problem, unless it is one slip among many.
    is_renumbered = 6 * found.swapped_numbers > found.shared_numbers
    rules = {
        Reason.OTHER_NUMBERS: is_renumbered & (total >= _FOR_REVIEW),
        Reason.NONE: is_renumbered,
        Reason.TRANSLATED: (total >= _FLAGGED) & found.is_across,
        Reason.REWORDED: total >= _FLAGGED,
        Reason.SIMILAR: total >= _FOR_REVIEW,
    }
    return np.select(list(rules.values()), list(rules), Reason.NONE).astype(np.int8)
