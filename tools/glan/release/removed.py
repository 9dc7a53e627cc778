"""removed.parquet: every row that `clean` or a config left out, with the reason."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.audit.results.findings import labels
from glan.corpus.sweep import Swept
from glan.kernels.arrays import I64, U8, single, table_of, to_arrow, to_numpy
from glan.manifest.addresses import with_addresses
from glan.manifest.build import REMOVED, Example
from glan.manifest.common import SourceInfo
from glan.manifest.evidence import Leaks
from glan.manifest.io import parquet_bytes
from glan.release.folder import Release
from glan.shape.drops import RULES, Rule
from glan.tables.columnar import read_parquet
from glan.text.texts import strings

BY_CLEAN = "clean"
"""The `config` of the lines that `glan clean` writes."""
COLUMNS = ["config", "row", "source", "reason", "source_row", "benchmark", "item"]
_NOTABLE_SHARE = 0.2
_EXAMPLES = 3
_EXAMPLE_CHARS = 80
_ABOUT_THE_ANSWER = (Rule.REFUSAL, Rule.LOOP, Rule.UNFINISHED, Rule.TOO_LONG)


class Removed(NamedTuple):
    rules: U8
    """For each row of the source."""
    flagged_as: I64
    """For each row whose rule is the leak, the flagged row: itself, or one that it repeats."""


def write_removed(
    release: Release, source: SourceInfo, removed: Mapping[str, Removed], leaks: Leaks | None
) -> None:
    """Replaces the lines of these configs, and keeps the others."""
    tables = [_lines(name, own, source, leaks) for name, own in removed.items()]
    if (earlier := stored_lines(release)) is not None:
        tables.append(_without(earlier, removed))
    if not tables:
        return
    table = pa.concat_tables(tables)
    release.write(
        REMOVED, parquet_bytes(table.take(pc.array_sort_indices(single(table["config"]))))
    )


def remove_lines(release: Release, configs: Collection[str]) -> None:
    earlier = stored_lines(release) if configs else None
    if earlier is not None and len(remaining := _without(earlier, configs)) < len(earlier):
        release.write(REMOVED, parquet_bytes(remaining))


def stored_lines(release: Release) -> pa.Table | None:
    with suppress(pa.ArrowException, OSError, KeyError):  # a damaged one is replaced
        return read_parquet(path).select(COLUMNS) if (path := release.find(REMOVED)) else None
    return None


def _without(lines: pa.Table, configs: Collection[str]) -> pa.Table:
    return lines.filter(pc.invert(pc.is_in(lines["config"], strings(configs).cast(pa.string()))))


def _lines(config: str, removed: Removed, source: SourceInfo, leaks: Leaks | None) -> pa.Table:
    rows = np.flatnonzero(removed.rules)
    reasons = removed.rules[rows]
    benchmarks, items = pa.nulls(len(rows), pa.string()), pa.nulls(len(rows), pa.int64())
    if leaks and len(removed.flagged_as):
        flags = np.zeros(len(rows), np.int64)
        flags[reasons == Rule.LEAK] = np.searchsorted(
            to_numpy(leaks.pairs["row"]), removed.flagged_as
        )
        no_flag = pa.nulls(len(rows), pa.int64())
        pairs = leaks.pairs.take(
            pc.if_else(to_arrow(reasons == Rule.LEAK), to_arrow(flags), no_flag)
        )
        benchmarks, items = single(pairs["benchmark"]).cast(pa.string()), single(pairs["item"])
    table = table_of(
        config=labels([config], np.zeros(len(rows), np.int64)),
        row=rows,
        reason=labels(RULES, reasons),
        benchmark=benchmarks,
        item=items,
    )
    return with_addresses(table, source).select(COLUMNS)


def examples_of(swept: Swept, rules: U8) -> dict[str, list[Example]]:
    """A few rows for each rule that took so many that the user should look."""
    notable = np.flatnonzero(np.bincount(rules) > _NOTABLE_SHARE * len(rules)).tolist()
    found: dict[str, list[Example]] = {}
    for rule in map(Rule, filter(None, notable)):
        for ids, batch in swept.take(np.flatnonzero(rules == rule)[:_EXAMPLES]):
            texts = batch.answer if rule in _ABOUT_THE_ANSWER else batch.question
            for index, row in enumerate(ids.tolist()):
                name, source_row = swept.info.address(row)
                text = "" if rule == Rule.LEAK else _ending(texts.string(index))
                example = Example(row=row, source=name, source_row=source_row, text=text)
                found.setdefault(RULES[rule], []).append(example)
    return found


def _ending(text: str) -> str:
    words = " ".join(text.split())
    return f"…{words[-_EXAMPLE_CHARS:]}" if len(words) > _EXAMPLE_CHARS else words
