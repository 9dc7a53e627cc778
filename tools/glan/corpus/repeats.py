"""Repeats: rows with the same whole prompt, after NFC and collapsing whitespace.

The prompt is all that precedes the answer: system prompt, context, history, tools and images.
"""

import numpy as np

from glan.corpus.batch import Batch
from glan.corpus.hashes import image_hashes, joined_by_row
from glan.corpus.roles import answer_turns
from glan.kernels.arrays import I64, U64, to_numpy
from glan.kernels.compiling import kernel
from glan.kernels.words import i64, u64
from glan.text.normalise import collapsed, composed
from glan.text.texts import Texts, hash_texts_128


def repeat_keys(batch: Batch) -> U64:
    """128 bits for each row, as two words. Both are zero for a row without a prompt."""
    roles, turns = batch.roles, batch.roles.turns
    parts = [collapsed(batch.question)]
    if len(turns.rows):
        last = answer_turns(turns, batch.rows)[0][turns.rows]
        before = turns.where((np.arange(len(last)) < last) | (last < 0))
        # A lone user's turn is the question itself, as in a row without turns.
        alone = (np.bincount(before.rows, minlength=batch.rows) == 1)[before.rows]
        before = before.where(~(alone & to_numpy(before.extra.is_null())))
        content = collapsed(composed(Texts.from_arrow(before.content))).to_arrow()
        parts.append(joined_by_row(before, batch.rows, before.role, content, before.extra))
    keys = np.zeros((batch.rows, 2), np.uint64)
    for texts in (*parts, Texts.from_arrow(roles.tools)):
        if len(texts.data):
            filled = np.diff(texts.offsets) > 0
            keys[filled] = (keys * np.uint64(3) + hash_texts_128(texts))[filled]
    keys[:, 0] += image_hashes(roles)
    return keys


@kernel
def first_rows(keys: U64) -> I64:
    """For each row, the first one with the same key. A row without a prompt repeats none."""
    slots = np.full(2 * len(keys), -1, np.int32)
    firsts = np.arange(len(keys))
    for row in range(len(keys)):
        if keys[row, 0] == 0 and keys[row, 1] == 0:
            continue
        slot = i64(keys[row, 0] % u64(len(slots)))
        while slots[slot] >= 0 and (
            keys[slots[slot], 0] != keys[row, 0] or keys[slots[slot], 1] != keys[row, 1]
        ):
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot] = row
        firsts[row] = slots[slot]
    return firsts
