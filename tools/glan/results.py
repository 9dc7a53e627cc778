"""What the functions of `glan.api` return."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from glan.audit.benchmarks.catalogue import Entry
from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark
from glan.audit.results.decisions import Decision
from glan.card.readme import Readme
from glan.manifest.build import Build, Example
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination, Reading
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import Kind
from glan.manifest.stats import Stats
from glan.release.audits import REVIEW_PAGE, Changes
from glan.release.folder import Release
from glan.shape.select import Plan


def has_licence(release: Release) -> bool:
    return bool(
        Readme.parse("README.md", release.manifests.text("README.md")).keys().get("license")
    )


def manifest(release: Release, kind: type[Kind]) -> Kind:
    """One that a step has just written."""
    found = release.manifests.read(kind)
    assert found is not None
    return found


@dataclass(frozen=True)
class DedupResult:
    manifest: Duplicates
    pairs: pa.Table = field(repr=False)
    """row_a, row_b, jaccard."""
    clusters: pa.Table = field(repr=False)
    """row, cluster: each row that has a duplicate, and its cluster's first row."""

    @classmethod
    def of(cls, release: Release) -> "DedupResult":
        found = manifest(release, Duplicates)
        return cls(found, *(release.manifests.table(found, name) for name in found.tables))


@dataclass(frozen=True)
class AuditResult:
    manifest: Contamination
    matches: pa.Table = field(repr=False)
    """benchmark, item, layer, score, row, field, flagged, review, reason, decision."""
    review_page: Path
    failure: str | None
    """Why `fail_on_leak` failed, if it was asked for and did."""
    kept: list[str]
    """Benchmarks whose results are from an earlier audit of the same rows."""
    lapsed: dict[str, str]
    """Benchmarks whose earlier results are gone, each with the reason."""
    lapsed_decisions: list[Decision]

    @classmethod
    def of(cls, release: Release, changes: Changes, fail_on_leak: bool) -> "AuditResult":
        found, failure = manifest(release, Contamination), None
        unchecked = [b.name for b in found.benchmarks if b.unjudgeable_items == b.items_audited]
        if fail_on_leak and found.flagged_rows:
            failure = f"{found.flagged_rows:,} rows hold {found.flagged_items:,} benchmark items."
        elif fail_on_leak and unchecked:
            failure = f"No item of {', '.join(unchecked)} could be judged, so none is shown absent."
        return cls(
            found,
            release.manifests.table(found, "matches.parquet"),
            release.root / REVIEW_PAGE,
            failure,
            changes.kept,
            changes.lapsed,
            changes.lapsed_decisions,
        )


@dataclass(frozen=True)
class CleanResult:
    out: Path
    files: list[Path]
    """The cleaned files. Rows in memory have none."""
    kept: list[int] = field(repr=False)
    """The kept rows' positions, for `Dataset.select` or `DataFrame.iloc`."""
    removed: dict[str, int]
    """Rows by the rule that removed them."""
    examples: dict[str, list[Example]]
    audit: AuditResult

    @property
    def failure(self) -> str | None:
        return self.audit.failure


@dataclass(frozen=True)
class RefreshResult:
    out: Path
    stats: Stats
    dedup: DedupResult
    audit: AuditResult
    build: Build
    skipped: list[str]
    """Steps whose inputs were unchanged."""
    has_licence: bool

    @classmethod
    def of(
        cls, release: Release, changes: Changes, skipped: list[str], fail_on_leak: bool
    ) -> "RefreshResult":
        audit, build = AuditResult.of(release, changes, fail_on_leak), manifest(release, Build)
        return cls(
            release.root,
            manifest(release, Stats),
            DedupResult.of(release),
            audit,
            build,
            skipped,
            has_licence(release),
        )

    @property
    def failure(self) -> str | None:
        return self.audit.failure


@dataclass(frozen=True)
class CardResult:
    out: Path
    stale: list[str]
    """Files that differed from what the manifests give."""
    checked: bool
    has_licence: bool

    @property
    def failure(self) -> str | None:
        return (
            f"Stale: {', '.join(self.stale)}. Run `glan card {self.out}`."
            if self.checked and self.stale
            else None
        )


@dataclass(frozen=True)
class PushResult:
    repo: str
    uploads: list[str]
    deletions: list[str]
    unchanged: list[str]
    card_diff: str
    url: str | None
    """Of the commit or pull request. None after a dry run, or with nothing to change."""


@dataclass(frozen=True)
class ExportResult:
    out: Path
    rows: int
    removed: dict[str, int]
    """Rows by the rule that removed them."""
    other_splits: dict[str, int]
    clipped_rows: int
    trimmed_rows: int
    """Rows of any split that lost a stray end-of-text token."""
    untranslated_tags: list[str]
    examples: dict[str, list[Example]]
    source: SourceInfo

    @classmethod
    def of(
        cls,
        out: Path,
        source: SourceInfo,
        plan: Plan,
        splits: list[str],
        examples: dict[str, list[Example]],
    ) -> "ExportResult":
        others = {name: len(ids) for name, ids in plan.splits.items() if name not in splits}
        clipped = sum(int(plan.clipped[plan.splits[name]].sum()) for name in splits)
        return cls(
            out,
            sum(len(plan.splits[name]) for name in splits),
            plan.removed,
            others,
            clipped,
            plan.trimmed_rows,
            plan.untranslated,
            examples,
            source,
        )


@dataclass(frozen=True)
class DomainsResult:
    out: Path
    domains: dict[str, str]
    unsure: list[str]
    source: SourceInfo


@dataclass(frozen=True)
class BenchmarkRead:
    name: str
    origin: str
    items: int
    reading: Reading
    first_item: Item

    @classmethod
    def of(cls, found: Benchmark) -> "BenchmarkRead":
        return cls(found.name, found.origin, found.size, found.reading, found.items[0])


@dataclass(frozen=True)
class BenchmarksResult:
    catalogue: dict[str, Entry]
    """Empty if benchmarks were named."""
    read: list[BenchmarkRead]
