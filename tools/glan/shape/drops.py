"""Why a row is left out, and the rules that the configs and `glan clean` share."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.answers import unfinished_rows
from glan.corpus.batch import Batch
from glan.corpus.repeats import first_rows, repeat_keys
from glan.kernels.arrays import I8, I64, U8, U64, Bools, marks_of, to_numpy
from glan.manifest.common import SourceInfo
from glan.shape.options import DropOptions
from glan.tables.splits import SPLITS
from glan.text.endings import Endings


class Rule(IntEnum):
    """Why a row is left out. Where several apply, the first is given."""

    KEPT = 0
    LEVEL = 1
    DOMAIN = 2
    LEAK = 3
    EMPTY = 4
    LABELLED_FALSE = 5
    SOURCE_SPLIT = 6
    FORMAT = 7
    REFUSAL = 8
    LOOP = 9
    UNFINISHED = 10
    TOO_LONG = 11
    REPEAT = 12
    NEAR = 13
    BALANCE = 14


RULES = [rule.name.lower() for rule in Rule]


def remove(rules: U8, rule: Rule, rows: Bools) -> None:
    rules[rows & ((rules == Rule.KEPT) | (rules > rule))] = rule


def drop_faulty_answers(rules: U8, batch: Batch, options: DropOptions) -> None:
    """The rules that need only the row."""
    if options.drop_refusals:
        remove(rules, Rule.REFUSAL, batch.faults.refuses)
    if options.drop_loops:
        remove(rules, Rule.LOOP, batch.faults.loops)


class Signs(NamedTuple):
    """What a batch gives to the rules that compare rows. None where no rule needs it."""

    prompt_keys: U64 | None
    endings: Endings | None

    @classmethod
    def of(
        cls, batch: Batch, options: Sequence[DropOptions], with_prompts: bool = False
    ) -> "Signs":
        with_prompts = with_prompts or any(each.drop_repeats or each.drop_near for each in options)
        with_endings = any(each.drop_unfinished for each in options)
        return cls(
            repeat_keys(batch) if with_prompts else None,
            batch.faults.endings if with_endings else None,
        )


class Compared(NamedTuple):
    """What the whole corpus says of each row. An array is empty if no rule needs it."""

    own_splits: I8
    """The source's own, as an index into SPLITS."""
    groups: I64
    """The first row with the same prompt."""
    unfinished: Bools
    near_pairs: pa.Table | None

    @classmethod
    def of(
        cls, signs: Sequence[Signs], source: SourceInfo, near_pairs: pa.Table | None
    ) -> "Compared":
        keys = [each.prompt_keys for each in signs if each.prompt_keys is not None]
        endings = [each.endings for each in signs if each.endings is not None]
        splits = np.array([SPLITS.index(file.split) for file in source.files], np.int8)
        return cls(
            np.repeat(splits, [file.rows for file in source.files]),
            first_rows(np.concatenate(keys)) if keys else np.empty(0, np.int64),
            unfinished_rows(endings, source) if endings else np.empty(0, np.bool_),
            near_pairs,
        )


def drop_by_comparison(rules: U8, compared: Compared, options: DropOptions) -> None:
    """Call it last, so that a row that stays can stand for its repeats."""
    if options.drop_unfinished:
        remove(rules, Rule.UNFINISHED, compared.unfinished)
    if options.drop_repeats:
        remove(rules, Rule.REPEAT, _repeats(rules == Rule.KEPT, compared))
    if options.drop_near:
        remove(rules, Rule.NEAR, _near_a_kept_row(rules == Rule.KEPT, compared))


def counts_by_rule(rules: U8) -> dict[str, int]:
    counts = np.bincount(rules, minlength=len(RULES)).tolist()
    return {rule: count for rule, count in zip(RULES[1:], counts[1:], strict=True) if count}


def _repeats(kept: Bools, compared: Compared) -> Bools:
    """All but the first kept row of each prompt. A source's own test row outranks its train row."""
    ids = np.flatnonzero(kept)
    ids = ids[np.argsort(-compared.own_splits[ids], stable=True)]
    return kept & ~marks_of(ids[np.unique(compared.groups[ids], return_index=True)[1]], len(kept))


def _near_a_kept_row(kept: Bools, compared: Compared) -> Bools:
    """In row order, so a row near only a dropped one stays. Pairs join repeats' first rows."""
    assert compared.near_pairs is not None
    groups = compared.groups
    firsts, seconds = (groups[to_numpy(compared.near_pairs[name])] for name in ("row_a", "row_b"))
    is_kept = marks_of(groups[kept], len(kept))
    live = np.flatnonzero((firsts != seconds) & is_kept[firsts] & is_kept[seconds])
    live = live[np.argsort(seconds[live], stable=True)]
    dropped: set[int] = set()
    for first, second in zip(firsts[live].tolist(), seconds[live].tolist(), strict=True):
        if first not in dropped:
            dropped.add(second)
    return marks_of(np.array(list(dropped), np.int64), len(kept))[groups]
