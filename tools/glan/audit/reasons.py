"""Why a pair of an item and a row is flagged, or is for review."""

from enum import IntEnum

import numpy as np

from glan.kernels.arrays import I8, Bools


class Reason(IntEnum):
    """Stronger ones come later. matches.parquet has the name, in lower case."""

    NONE = 0
    # For review:
    COMMON_STEM = 1
    PASSAGE_ONLY = 2
    SIMILAR = 3
    OTHER_NUMBERS = 4
    OTHER_ANSWER = 5
    PARTLY = 6
    STEM_ONLY = 7
    SHORT = 8
    # Flagged:
    UNRECORDED = 9
    REWORDED = 10
    TRANSLATED = 11
    DOCSTRING = 12
    SOLUTION = 13
    STEM = 14
    EDITED = 15
    WITH_PASSAGE = 16
    WITH_ANSWER = 17
    COPY = 18


NAMES = [reason.name.lower() for reason in Reason]
SENTENCES = {
    Reason.NONE: "No layer found the item in this row.",
    Reason.UNRECORDED: "An audit in format 1 flagged it, and kept no reason.",
    Reason.COMMON_STEM: "The row asks the item's question, but in words that many items share.",
    Reason.PASSAGE_ONLY: "The row holds only the item's passage, which may be public.",
    Reason.SIMILAR: "The row is close to the item in meaning, but not clearly the same.",
    Reason.OTHER_NUMBERS: "The row is nearly the item, but has other numbers or signs.",
    Reason.OTHER_ANSWER: "The row is nearly the item, but has another right answer.",
    Reason.PARTLY: "The row holds much of the item, but differs in more than a few words.",
    Reason.STEM_ONLY: "The row holds the item's question, but neither its options nor its answer.",
    Reason.SHORT: "The row holds the item, but it is short enough to occur by chance.",
    Reason.REWORDED: "The row says what the item says in other words.",
    Reason.TRANSLATED: "The row says what the item says in another language.",
    Reason.DOCSTRING: "The row holds the description of the item's function.",
    Reason.SOLUTION: "The row holds the item's reference solution.",
    Reason.STEM: "The row holds the item's question, which no other item has.",
    Reason.EDITED: "The row holds the item with a few words changed.",
    Reason.WITH_PASSAGE: "The row holds the item's passage and its question.",
    Reason.WITH_ANSWER: "The row holds the item's question and its right answer.",
    Reason.COPY: "The row holds the whole item.",
}


def is_flag(reasons: I8) -> Bools:
    return np.greater_equal(reasons, Reason.UNRECORDED)
