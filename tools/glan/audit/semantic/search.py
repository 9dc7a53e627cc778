"""Rows in, matches out: screen, pool, judge, and look deeper where a pool ran over with leaks."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from glan.audit.matches import Matches
from glan.audit.reasons import is_flag
from glan.audit.semantic.judging import Judge, Judged
from glan.audit.semantic.pool import Pool
from glan.audit.semantic.screen import Screen, Targets
from glan.corpus.batch import Batch
from glan.digests import digest_of
from glan.files import atomic_write, cache_folder, trim_cache
from glan.kernels.arrays import (
    F32,
    I64,
    offsets_of,
    ranks_in_runs,
    spans_of,
    starts_of_runs,
    to_arrow,
    to_numpy,
)
from glan.runtime import Runtime
from glan.tables.columnar import read_parquet

_DEPTH = 32
_DEPTH_IF_LARGE = 12
_LARGE = 10_000
"""Wordings in one benchmark."""
_PLACES = 4
"""Rows for one text. Stock sentences have thousands, so only a flagged text gets them all."""
_DEEPER = 8
_REVIEWED_PER_ITEM = 3
_ROWS_AT_ONCE = 1000
"""The screen takes some thirty times their text in memory, on each core."""
_SAVED_EVERY = 60
"""Seconds."""
_CACHE_BYTES = 1 << 30


class Rows(NamedTuple):
    read: Callable[[str], Iterable[tuple[int, Batch]]]
    """Each batch with its first row, given the name of the step."""
    key: str | None = None
    """A digest of all that the screen depends on. With one, a stopped run resumes."""


def _screened(
    batch: Batch, first_row: int, screen: Screen, floors: F32, depths: I64
) -> tuple[int, pa.Table]:
    found = screen.candidates(floors, depths, batch)
    rows = to_arrow(to_numpy(found["row"]) + first_row)
    return first_row + batch.rows, found.set_column(found.column_names.index("row"), "row", rows)


def _filled(
    pool: Pool, screen: Screen, rows: Rows, saved: Path | None, runtime: Runtime
) -> pa.Table:
    done, last_saved = 0, time.monotonic()
    if saved:
        with suppress(OSError, pa.ArrowException):
            earlier = read_parquet(saved)
            done = int(earlier.schema.metadata[b"rows"])
            pool.add(earlier.replace_schema_metadata())

    def save() -> None:
        assert saved
        with suppress(OSError):  # without a cache, only time is lost
            with atomic_write(saved, durable=False) as draft:
                pq.write_table(pool.best().replace_schema_metadata({"rows": str(done)}), draft)
            trim_cache(saved.parent, _CACHE_BYTES)

    resumed = done
    batches = (
        (first + start, batch.take(np.arange(start, min(start + _ROWS_AT_ONCE, batch.rows))))
        for first, batch in rows.read("Screening")
        if first + batch.rows > resumed
        for start in range(0, batch.rows, _ROWS_AT_ONCE)
    )
    jobs = ((batch, first, screen, pool.floors, pool.depths) for first, batch in batches)
    for done, found in runtime.spread(_screened, jobs):  # noqa: B007
        pool.add(found)
        if saved and time.monotonic() - last_saved > _SAVED_EVERY:
            save()
            last_saved = time.monotonic()
    if saved and done > resumed:
        save()
    return pool.best().combine_chunks()


def _overfull(judged: Judged, depths: I64, places: int) -> I64:
    """The wordings whose flagged candidates may have pushed others out of the pool."""
    flagged = judged.candidates.filter(to_arrow(is_flag(judged.reasons)))
    wordings, hashes = to_numpy(flagged["wording"]), to_numpy(flagged["hash"])
    is_new = starts_of_runs(wordings, hashes)
    texts = np.bincount(wordings[is_new], minlength=len(depths))
    return np.union1d(
        np.flatnonzero(2 * texts > depths), wordings[ranks_in_runs(is_new) == places - 1]
    )


def search(
    rows: Rows, targets: Targets, groups: Sequence[I64], judge: Judge, runtime: Runtime
) -> list[Judged]:
    """`groups` holds each benchmark's wordings."""
    depths, places, rounds = np.zeros(len(targets.wordings), np.int64), _PLACES, list[Judged]()
    for group in groups:
        depths[group] = _DEPTH_IF_LARGE if len(group) > _LARGE else _DEPTH
    screen, wanted = Screen.of(targets, groups), np.arange(len(depths))
    while len(wanted):
        key = digest_of(rows.key, len(rounds), wanted.tolist())
        saved = cache_folder("screens") / f"{key}.parquet" if rows.key else None
        candidates = _filled(Pool(depths, places, wanted), screen, rows, saved, runtime)
        pa.default_memory_pool().release_unused()  # the encoder cannot reuse what Arrow freed
        rounds.append(judge.judge(candidates, targets, rows.key and "Encoding"))
        wanted = _overfull(rounds[-1], depths, places)
        depths, places = depths * _DEEPER, np.iinfo(np.int64).max
        screen = Screen.of(targets, [np.intersect1d(group, wanted) for group in groups])
    return rounds


def matches_of(rounds: Sequence[Judged], targets: Targets) -> Matches:
    """Every flagged pair, each item's best few for review, and its best score."""
    items = np.array([item for wording in targets.wordings for item in wording.items], np.int64)
    offsets, parts = offsets_of([len(wording.items) for wording in targets.wordings]), []
    for candidates, cosines, reasons in rounds:
        wordings = to_numpy(candidates["wording"])
        counts = np.diff(offsets)[wordings]
        fields, texts = (np.array(candidates[n].to_pylist(), object) for n in ("field", "text"))
        found = Matches(wordings, to_numpy(candidates["row"]), fields, cosines, reasons, texts)
        found = found.where(np.repeat(np.arange(len(counts)), counts))
        parts.append(found._replace(items=items[spans_of(offsets[wordings], counts)]))
    found = Matches.join(parts).one_for_each_pair()
    doubtful = found.where((found.reasons > 0) & ~found.flagged).best_of_each_item(
        _REVIEWED_PER_ITEM
    )
    kept = [found.where(found.flagged), doubtful, found.best_of_each_item()]
    return Matches.join(kept).one_for_each_pair()
