"""What the functions of `glan.api` return."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from glan.manifest.build import Build
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import Kind
from glan.manifest.stats import Stats
from glan.release.folder import Release
from glan.release.steps import REVIEW_PAGE
from glan.shape.plan import Plan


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
    """benchmark, item, layer, score, row, field, flagged."""
    review_page: Path
    failure: str | None
    """Why `fail_on_leak` failed, if it was asked for and did."""

    @classmethod
    def of(cls, release: Release, fail_on_leak: bool) -> "AuditResult":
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
        )


@dataclass(frozen=True)
class RefreshResult:
    out: Path
    stats: Stats
    dedup: DedupResult
    audit: AuditResult
    build: Build
    skipped: list[str]
    """Steps whose inputs were unchanged."""

    @classmethod
    def of(cls, release: Release, skipped: list[str], fail_on_leak: bool) -> "RefreshResult":
        audit, build = AuditResult.of(release, fail_on_leak), manifest(release, Build)
        return cls(
            release.root, manifest(release, Stats), DedupResult.of(release), audit, build, skipped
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
    untranslated_tags: list[str]

    @classmethod
    def of(cls, out: Path, plan: Plan, splits: list[str]) -> "ExportResult":
        others = {name: len(ids) for name, ids in plan.splits.items() if name not in splits}
        clipped = sum(int(plan.clipped[plan.splits[name]].sum()) for name in splits)
        return cls(
            out,
            sum(len(plan.splits[name]) for name in splits),
            plan.removed,
            others,
            clipped,
            plan.untranslated,
        )


@dataclass(frozen=True)
class DomainsResult:
    out: Path
    domains: dict[str, str]
    unsure: list[str]
