"""removed.parquet: every row that `clean` or a config left out, with the reason."""

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.audit.results.findings import labels
from glan.corpus.sweep import Swept
from glan.kernels.arrays import U8, single, table_of
from glan.manifest.build import REMOVED, Example
from glan.manifest.common import SourceInfo
from glan.manifest.io import parquet_bytes
from glan.release.folder import Release
from glan.shape.shaper import RULES, Rule
from glan.tables.columnar import read_parquet
from glan.text.texts import strings

_NOTABLE_SHARE = 0.2
_EXAMPLES = 3
_EXAMPLE_CHARS = 80
_ABOUT_THE_ANSWER = (Rule.REFUSAL, Rule.LOOP, Rule.UNFINISHED, Rule.TOO_LONG)


def write_removed(
    release: Release, source: SourceInfo, rules: Mapping[str, U8], kept: Collection[str]
) -> None:
    """`rules` gives each row's rule by config. The lines of the `kept` configs stay."""
    rows = {name: np.flatnonzero(rules[name]) for name in sorted(rules)}
    every = np.concatenate([np.empty(0, np.int64), *rows.values()])
    configs = np.repeat(np.arange(len(rows)), [len(own) for own in rows.values()])
    reasons = np.concatenate([np.empty(0, np.uint8), *(rules[n][own] for n, own in rows.items())])
    table = table_of(
        config=labels(list(rows), configs),
        row=every,
        source=source.file_names(every),
        reason=labels(RULES, reasons),
    )
    mark = {b"fingerprint": source.fingerprint.encode()}
    if path := release.find(REMOVED):
        with suppress(pa.ArrowException, OSError):  # a damaged one is replaced
            earlier = read_parquet(path)
            if earlier.schema.metadata == mark:
                earlier = earlier.filter(
                    pc.is_in(earlier["config"], strings(kept).cast(pa.string()))
                )
                table = pa.concat_tables([earlier, table])
                table = table.take(pc.array_sort_indices(single(table["config"])))
    release.write(REMOVED, parquet_bytes(table.replace_schema_metadata(mark)))


def examples_of(swept: Swept, rules: U8) -> dict[str, list[Example]]:
    """A few rows for each rule that took so many that the user should look."""
    notable = np.flatnonzero(np.bincount(rules) > _NOTABLE_SHARE * len(rules)).tolist()
    found: dict[str, list[Example]] = {}
    for rule in map(Rule, filter(None, notable)):
        for ids, batch in swept.take(np.flatnonzero(rules == rule)[:_EXAMPLES]):
            for index, row in enumerate(ids.tolist()):
                is_answer = rule in _ABOUT_THE_ANSWER
                words = " ".join(
                    (batch.answer if is_answer else batch.question).string(index).split()
                )
                text = "…" * (len(words) > _EXAMPLE_CHARS) + words[-_EXAMPLE_CHARS:]
                found.setdefault(RULES[rule], []).append(
                    Example(row=row, text=text * (rule != Rule.LEAK))
                )
    return found
