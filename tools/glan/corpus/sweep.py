"""The one pass over a corpus, which checks and fingerprints every row and feeds any scans."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from glan.corpus.batch import Batch
from glan.corpus.hashes import is_one_of_five
from glan.corpus.mixture import Corpus, read_batch
from glan.corpus.options import SourceOptions
from glan.corpus.roles import FIVE, RoleColumns
from glan.errors import GlanError, require, some_of
from glan.kernels.arrays import I64, U64, offsets_of
from glan.manifest.common import FileInfo, Origin, SourceInfo
from glan.tables.asides import Aside, Placed
from glan.tables.encodings import UTF_8
from glan.tables.records import BadRecords, column_key
from glan.tables.shard import Shard

Scanner = Callable[[Batch], Any]
_SAMPLED_HASHES = 32
_MOST_NAMED = 200
"""Fields and unread files that a manifest lists. Free-form keys could make millions."""


class Scan(Protocol):
    """`scanner` turns a batch into a partial result anywhere; `merge` gets those in row order.

    `merge` may swap in a faster scanner, so long as it gives the same final result.
    """

    @property
    def scanner(self) -> Scanner: ...

    def merge(self, partial: Any, first_row: int) -> None: ...


class _Scanned(NamedTuple):
    hashes: U64
    role_hashes: U64
    roles: set[str]
    has_odd_level: bool
    columns: dict[str, bool]
    """Those that are not among the five, and whether each gave the question or the answer."""
    fields: Counter[str]
    binary_fields: set[str]
    partials: list[Any]


def _scan_shard(
    shard: Shard, named: RoleColumns, *scanners: Scanner
) -> _Scanned | BadRecords | None:
    try:
        batch = read_batch(shard, named)
        if not batch.rows:
            return None
        with shard.placing_records():
            partials = [scan(batch) for scan in scanners]
    except BadRecords as error:
        return error
    roles = {name for name in FIVE if getattr(batch.roles, name).null_count < batch.rows}
    fields: Counter[str] = Counter()
    for leaf in batch.leaves:
        if leaf.is_text and len(leaf.texts.data):
            fields[leaf.path()] += int(np.count_nonzero(np.diff(leaf.texts.offsets)))
    return _Scanned(
        batch.hashes,
        batch.role_hashes,
        roles | ({"messages"} if batch.roles.has_conversations else set()),
        batch.roles.odd_levels.null_count < batch.rows,
        {
            name: batch.roles.columns.get(name) in ("question", "answer", "messages")
            for name in batch.records.columns
            if not is_one_of_five(name, batch.roles)
        },
        fields,
        {leaf.path() for leaf in batch.leaves if not leaf.is_text},
        partials,
    )


class SourceRows(NamedTuple):
    """By which one source is known again under another name, or after an edit."""

    fingerprint: str
    sample: list[int]
    """The lowest of its rows' hashes."""


@dataclass(frozen=True)
class Swept:
    """A corpus after a pass, which knows where each row is and can read it again."""

    corpus: Corpus
    info: SourceInfo
    shard_rows: list[int]
    shard_parts: list[int]
    """For each shard, the index of its part."""
    asides: list[Placed]
    by_source: dict[str, SourceRows]
    digest: str
    """Of the rows as they were read. It is the fingerprint, except at times for a release."""

    def with_info(self, info: SourceInfo) -> "Swept":
        require(info.fingerprint == self.info.fingerprint, changed_while_read(info.name))
        return replace(self, info=info)

    def reread(self, step: str) -> Iterator[tuple[int, Batch]]:
        """Each batch with its first row. Fails if the rows are not those that were swept."""

        def hashed(shard: Shard) -> tuple[Batch, U64]:
            batch = read_batch(shard, self.corpus.named)
            return batch, batch.hashes

        digest, rows, runtime = hashlib.sha256(), 0, self.corpus.runtime
        for batch, hashes in runtime.map(hashed, self.corpus.shards()):
            require(rows + batch.rows <= self.info.rows, changed_while_read(self.info.name))
            if batch.rows:
                yield rows, batch
            digest.update(hashes.astype("<u8").tobytes())
            rows += batch.rows
            runtime.progress(step, rows, self.info.rows)
        require(digest.hexdigest() == self.digest, changed_while_read(self.info.name))

    def take(self, ids: I64) -> Iterator[tuple[I64, Batch]]:
        """The rows with these ascending ids, a batch at a time. Other shards are not parsed."""
        starts = offsets_of(self.shard_rows)
        groups = np.split(ids, np.searchsorted(ids, starts[1:-1]))
        needed = int(np.searchsorted(starts, ids[-1], "right")) if len(ids) else 0
        jobs = zip(groups[:needed], starts, self.corpus.shards(), strict=False)

        def rows_of(job: tuple[I64, int, Shard]) -> tuple[I64, Batch]:
            wanted, first, shard = job
            return wanted, Batch(shard.records().take(wanted - first), self.corpus.named)

        return self.corpus.runtime.map(rows_of, (job for job in jobs if len(job[0])))


def changed_while_read(name: str) -> str:
    return f"{name} changed while it was being read. Run again."


@dataclass
class _Totals:
    """What a sweep has seen so far."""

    digest: Any = field(default_factory=hashlib.sha256)
    role_digest: Any = field(default_factory=hashlib.sha256)
    roles: dict[int, set[str]] = field(default_factory=dict)
    """By part."""
    has_odd_level: bool = False
    columns: dict[str, bool] = field(default_factory=dict)
    fields: Counter[str] = field(default_factory=Counter)
    binary_fields: set[str] = field(default_factory=set)
    asides: list[Placed] = field(default_factory=list)
    names: dict[int, dict[str, None]] = field(default_factory=dict)
    """By part, its columns' names. In JSON, any text may be a key."""
    encodings: dict[int, str] = field(default_factory=dict)
    """By part, where it is not UTF-8."""

    source_digests: dict[str, Any] = field(default_factory=lambda: defaultdict(hashlib.sha256))
    samples: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, source: str, part: int, scanned: _Scanned) -> None:
        self.source_digests[source].update(scanned.hashes.astype("<u8").tobytes())
        lowest = np.sort(scanned.hashes)[:_SAMPLED_HASHES].tolist()
        self.samples[source] = sorted({*self.samples[source], *lowest})[:_SAMPLED_HASHES]
        self.digest.update(scanned.hashes.astype("<u8").tobytes())
        self.role_digest.update(scanned.role_hashes.astype("<u8").tobytes())
        self.roles.setdefault(part, set()).update(scanned.roles)
        self.names.setdefault(part, {}).update(dict.fromkeys(scanned.columns))
        self.has_odd_level |= scanned.has_odd_level
        self.columns |= {
            n: is_spoken or self.columns.get(n, False) for n, is_spoken in scanned.columns.items()
        }
        self.fields.update(scanned.fields)
        self.binary_fields |= scanned.binary_fields


def sweep(corpus: Corpus, scans: Sequence[Scan], step: str) -> Swept:
    parts, named, total = corpus.parts, corpus.named, corpus.expected_rows()
    totals, shard_parts, shard_rows = _Totals(), list[int](), list[int]()
    source_of = [source.name for source in corpus.sources for _ in source.parts]
    bad: deque[BadRecords] = deque(maxlen=1)

    def jobs() -> Iterator[tuple[Any, ...]]:
        for part, piece in corpus.pieces():
            if isinstance(piece, Aside):
                totals.asides.append(Placed(parts[part].name, piece))
            else:
                shard_parts.append(part)
                if piece.encoding != UTF_8:
                    totals.encodings[part] = piece.encoding
                # After a bad record, the rest is read only to count the others.
                yield piece, named, *(s.scanner for s in scans if not bad)

    rows = 0
    for index, scanned in enumerate(corpus.runtime.spread(_scan_shard, jobs())):
        if isinstance(scanned, BadRecords):
            bad.append(bad[0] + scanned if bad else scanned)
        elif not bad:
            shard_rows.append(len(scanned.hashes) if scanned else 0)
            if scanned:
                totals.add(source_of[shard_parts[index]], shard_parts[index], scanned)
                for scan, found in zip(scans, scanned.partials, strict=True):
                    scan.merge(found, rows)
                rows += shard_rows[-1]
                corpus.runtime.progress(step, rows, total)
    if bad:
        raise bad[0]
    label = parts[0].label if len(parts) == 1 else corpus.name
    require(rows, f"{label} is empty: it has no rows. Check the file, or its export.")
    corpus.runtime.progress(step, rows, rows)
    part_rows = np.bincount(shard_parts, shard_rows, len(parts)).astype(np.int64)
    totals.asides += corpus.loose_asides()
    totals.asides += [
        Placed(
            parts[part].name, Aside("its columns' names", partial(list, names), is_expected=True)
        )
        for part, names in totals.names.items()
    ]
    info = _info(corpus, totals, part_rows)
    return Swept(
        corpus,
        _as_its_source(info, corpus),
        shard_rows,
        shard_parts,
        totals.asides,
        {
            source.name: SourceRows(
                totals.source_digests[source.name].hexdigest(), totals.samples[source.name]
            )
            for source in corpus.sources
        },
        info.fingerprint,
    )


def _as_its_source(info: SourceInfo, corpus: Corpus) -> SourceInfo:
    """A release stands for the files that it was made from.

    It also has their fingerprints where Parquet has respelt a value, such as 1 among floats.
    """
    if not corpus.stored:
        return info
    files = iter(info.files)
    sizes = []
    for source in corpus.sources:
        own = [file.rows for file in islice(files, len(source.parts))]
        raw = corpus.stored.get(source.name)
        original = raw.original_files(source) if raw else own
        sizes += original if sum(original) == sum(own) else own
    update: dict[str, object] = {"original_files": sizes}
    source, *others = corpus.sources
    raw = corpus.stored.get(source.name)
    if raw and not others and raw.named == corpus.named and raw.original.fields is not None:
        recorded = {"fingerprint", "roles_fingerprint"}
        if info.fingerprint != raw.original.fingerprint and raw.is_whole(source):
            update |= raw.original.model_dump(include=recorded)
    return info.model_copy(update=update)


def _info(corpus: Corpus, totals: _Totals, part_rows: I64) -> SourceInfo:
    def ordered(roles: set[str]) -> list[str]:
        absent = ["level"] * totals.has_odd_level
        return [name for name in (*FIVE, "messages") if name in roles and name not in absent]

    roles, starts = ordered(set().union(*totals.roles.values())), offsets_of(part_rows).tolist()
    others = ["level"] * totals.has_odd_level + list(dict.fromkeys(map(raw_name, totals.columns)))
    unread = [f"{s.name}/{name}" for s in corpus.sources for name in s.unread_files()]
    unread += [f"{path}: bytes that are no text" for path in sorted(totals.binary_fields)]
    beside = [str(placed) for placed in totals.asides if not placed.aside.is_expected]
    rare = sorted(totals.fields, key=lambda path: (-totals.fields[path], path))[_MOST_NAMED:]
    given = corpus.options.values(SourceOptions)
    return SourceInfo(
        name=corpus.name,
        revision=corpus.sources[0].revision if len(corpus.sources) == 1 else None,
        rows=starts[-1],
        fingerprint=totals.digest.hexdigest(),
        roles_fingerprint=totals.role_digest.hexdigest(),
        columns=[name for name in roles if name in FIVE] + others,
        roles=roles,
        spoken_columns=[
            name for name, is_spoken in totals.columns.items() if is_spoken and name != "input"
        ],
        fields={path: totals.fields[path] for path in sorted(totals.fields.keys() - set(rare))},
        more_fields=len(rare),
        origins=[Origin(name=source.name, revision=source.revision) for source in corpus.sources],
        files=[
            FileInfo(
                name=part.name,
                first_row=starts[index],
                rows=starts[index + 1] - starts[index],
                split=part.split,
                roles=ordered(totals.roles.get(index, set())),
                encoding=totals.encodings.get(index),
            )
            for index, part in enumerate(corpus.parts)
        ],
        beside_rows=beside[:_MOST_NAMED],
        not_read=unread[:_MOST_NAMED],
        more_not_read=len(unread[_MOST_NAMED:]),
        options={name: value for name, value in given.items() if value and name != "revision"},
    )


def raw_name(column: str) -> str:
    """A source's `question` that is not the question has to make way for it in `raw`."""
    return f"source_{column_key(column)}" if column_key(column) in FIVE else column


def require_roles(
    info: SourceInfo, named: RoleColumns, roles: Sequence[str] = ("question", "answer")
) -> None:
    """For the commands that cannot work on fields alone."""
    for role, looked_for in zip(roles, (named.questions, named.answers), strict=False):
        if role not in info.roles:
            raise GlanError(
                f"{info.name} has no {role} column (looked for {', '.join(looked_for)}; found "
                f"{some_of(map(repr, info.columns), 200)}). Name it with --{role}-column."
            )


def first_batches(corpus: Corpus, rows: int) -> list[Batch]:
    """The corpus's first rows. It stops at a bad record, which the sweep will report."""
    batches: list[Batch] = []
    for shard in corpus.shards():
        try:
            records = shard.records()
            wanted = min(records.rows, rows - sum(batch.rows for batch in batches))
            batches.append(Batch(records.take(np.arange(wanted)), corpus.named))
        except BadRecords:
            break
        if sum(batch.rows for batch in batches) >= rows:
            break
    return [batch for batch in batches if batch.rows]
