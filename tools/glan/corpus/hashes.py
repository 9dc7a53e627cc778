"""A hash of each row, from its values alone: the same in any file format and any batch."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from glan.corpus.conversations import Turns
from glan.corpus.fields import Leaf, leaves_of
from glan.corpus.roles import FIVE, Roles
from glan.kernels.arrays import U64, to_numpy
from glan.tables.records import Records, column_key
from glan.text.texts import Texts, hash_texts, scalar


def _chained(hashes: U64, texts: Texts) -> U64:
    """Each hash continued over its row's text, if that is not empty."""
    if not len(texts.data):
        return hashes
    return np.where(np.diff(texts.offsets) > 0, hash_texts(texts, hashes), hashes)


def joined_by_row(turns: Turns, rows: int, *columns: pa.Array) -> Texts:
    """For each row, these columns of each of its turns, each closed by a NUL."""
    filled = (column.fill_null(scalar("")) for column in columns)
    texts = Texts.from_arrow(pc.binary_join_element_wise(*filled, scalar(""), scalar("\0")))
    return Texts(texts.data, texts.offsets[turns.offsets(rows)])


def role_hashes(roles: Roles) -> U64:
    """Of all that training, stats and dedup can see. Format 1 defined it, and it must not move."""
    turns, rows = roles.turns, len(roles.question)
    hashes = to_numpy(roles.level).astype(np.uint64)
    for column in (roles.question, roles.subject, roles.subtopics, roles.answer):
        hashes = hash_texts(Texts.from_arrow(column), hashes)
    if len(turns.rows):
        hashes = _chained(hashes, joined_by_row(turns, rows, turns.role, turns.content))
        rich = turns.where(to_numpy(turns.reasoning.is_valid()) | to_numpy(turns.extra.is_valid()))
        hashes = _chained(hashes, joined_by_row(rich, rows, rich.reasoning, rich.extra))
    return _chained(hashes, Texts.from_arrow(roles.tools)) + image_hashes(roles)


def image_hashes(roles: Roles) -> U64:
    rows = len(roles.question)
    images = Records(rows, {} if roles.images is None else {"images": roles.images})
    return _sum_of_fields(leaves_of(images), rows)


def _sum_of_fields(leaves: list[Leaf], rows: int) -> U64:
    """A sum, so that the order of an object's keys does not matter. An empty field adds nothing."""
    sums = np.zeros(rows, np.uint64)
    for leaf in leaves:
        path = column_key(leaf.path()).encode(errors="replace")
        seeds = np.full(len(leaf.rows), xxhash.xxh64_intdigest(path), np.uint64)
        for index in leaf.indexes:
            seeds = seeds * np.uint64(1_000_003) + index.astype(np.uint64)
        np.add.at(
            sums, leaf.rows, hash_texts(leaf.texts, seeds) * (np.diff(leaf.texts.offsets) > 0)
        )
    return sums


def is_one_of_five(name: str, roles: Roles) -> bool:
    """Whether a source's column is one that `raw` puts first, rather than one of the others."""
    key = column_key(name)
    return key in FIVE and (key in roles.stated or key not in ("question", "answer"))


def other_hashes(roles: Roles, leaves: list[Leaf]) -> U64:
    """Of what the roles leave out. Zero for a row of GLAN's five columns."""
    rows = len(roles.question)
    others = [leaf for leaf in leaves if not is_one_of_five(leaf.column, roles)]
    hashes = _chained(_sum_of_fields(others, rows), Texts.from_arrow(roles.odd_levels))
    for name, stated in roles.stated.items():
        differs = to_numpy(pc.not_equal(stated, getattr(roles, name)))
        if differs.any():
            hashes = np.where(differs, _chained(hashes, Texts.from_arrow(stated)), hashes)
    return hashes
