"""Rows whose text is in a form that no layer can read. They are refused, or they would pass."""

import codecs
import re
from contextlib import suppress

import numpy as np
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.corpus.fields import Leaf
from glan.kernels.arrays import I64, Bools, marks_of, starts_of_runs, to_numpy
from glan.tables.records import BadRecords

_TOKEN_NAMES = re.compile(
    r"(input|token|prompt|completion|response)s?_?ids|tokens$|^(ids|labels)$", re.I
)
_NUMBERS = re.compile(rb"[\d\s,\[\]-]*\d[\d\s,\[\]-]*")
_SAMPLED_BYTES = 256
_FEWEST_TOKENS = 8
_TEMPLATE_TOKENS = 100
"""What a chat template and its system prompt may add to a row's own text."""
_PACKED = (b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"BZh", b"PK\x03\x04", b"%PDF")
"""How gzip, zstd, bzip2, ZIP and PDF begin."""
_SHORTEST_TEXT_BYTES = 16


class TextCheck:
    """A scan that raises BadRecords."""

    @staticmethod
    def scanner(batch: Batch) -> None:
        if faults := _token_rows(batch) | _encoded_rows(batch):
            raise BadRecords(sorted(faults.items()))

    def merge(self, partial: None, first_row: int) -> None:
        """It has nothing to add up."""


def _token_rows(batch: Batch) -> dict[int, str]:
    """Rows with more token ids than their text could give, since a token takes a byte or more.

    A list that is not named as tokens counts only in a row that has no words at all.
    """
    lists = [leaf for leaf in batch.leaves if _may_be_tokens(leaf)]
    if not lists:
        return {}
    text_bytes, has_words = _text_of_rows(batch)
    faults: dict[int, str] = {}
    for leaf in lists:
        counts = _count_ids(leaf, batch.rows)
        is_named = any(_TOKEN_NAMES.search(step) for step in leaf.steps if step)
        if is_named:
            most = np.where(has_words, text_bytes + _TEMPLATE_TOKENS, 0)
        else:
            most = np.where(has_words, np.inf, text_bytes)
        rows = np.flatnonzero((counts > most) & (counts >= _FEWEST_TOKENS))
        fault = f"{leaf.column[:80]!r} holds token ids, which an audit cannot read as text"
        faults |= dict.fromkeys(rows.tolist(), fault)
    return faults


def _is_numbers(leaf: Leaf) -> bool:
    return bool(_NUMBERS.fullmatch(leaf.texts.data[:_SAMPLED_BYTES].tobytes()))


def _may_be_tokens(leaf: Leaf) -> bool:
    """A list of integers, also one that a CSV holds in a single cell."""
    longest = np.diff(leaf.texts.offsets).max(initial=0)
    is_several = leaf.steps[-1] is None or longest >= 2 * _FEWEST_TOKENS - 1
    return leaf.is_text and bool(is_several) and _is_numbers(leaf)


def _count_ids(leaf: Leaf, rows: int) -> I64:
    """In a list, a run of one id counts once, since that is padding."""
    cells = leaf.texts.to_arrow()
    if leaf.steps[-1] is None:
        weights = starts_of_runs(leaf.rows, to_numpy(cells.dictionary_encode().indices))
    else:
        weights = to_numpy(pc.count_substring_regex(cells, r"[\s,][1-9]"))
    return np.bincount(leaf.rows, weights, rows).astype(np.int64)


def _text_of_rows(batch: Batch) -> tuple[I64, Bools]:
    """Each row's bytes of text, and whether it has more than names and numbers."""
    sizes = np.zeros(batch.rows, np.int64)
    has_words = ~batch.is_empty
    for leaf in batch.leaves:
        if leaf.is_text and not _is_numbers(leaf):
            np.add.at(sizes, leaf.rows, np.diff(leaf.texts.offsets))
            found = to_numpy(pc.match_substring_regex(leaf.texts.to_arrow(), r"\S \S|[^\x00-\x7f]"))
            has_words |= marks_of(leaf.rows[found], batch.rows)
    return sizes, has_words


def _encoded_rows(batch: Batch) -> dict[int, str]:
    """Rows with bytes that are no picture or sound, but text in another form than UTF-8."""
    faults = {}
    for leaf in (leaf for leaf in batch.leaves if not leaf.is_text):
        fault = f"{leaf.path()[:80]!r} holds text that is packed, or is not UTF-8"
        for row, start, end in zip(
            leaf.rows, leaf.texts.offsets, leaf.texts.offsets[1:], strict=False
        ):
            if _is_encoded_text(leaf.texts.data[start:end][:_SAMPLED_BYTES].tobytes()):
                faults[int(row)] = fault
    return faults


def _is_encoded_text(head: bytes) -> bool:
    if head.startswith(_PACKED):
        return True
    for encoding in ("cp949", "utf-16", "utf-16-be"):
        with suppress(UnicodeError):
            words = codecs.getincrementaldecoder(encoding)().decode(head).split()
            if len(head) >= _SHORTEST_TEXT_BYTES and words[2:] and "".join(words).isprintable():
                return True
    return False
