"""glan refresh"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from glan.commands.audit import Audit, AuditResult
from glan.commands.build import Build
from glan.commands.common import Facts, taking
from glan.commands.dedup import Dedup, DedupResult

if TYPE_CHECKING:
    from glan.manifest.build import Build as BuildManifest
    from glan.manifest.stats import Stats as StatsManifest


@dataclass(frozen=True, kw_only=True)
class Refresh(Build, Audit, Dedup):
    """Run stats, dedup, audit, build and card, skipping what is unchanged."""

    facts: Facts = None


@dataclass(frozen=True)
class RefreshResult:
    out: Path
    stats: "StatsManifest"
    dedup: DedupResult
    audit: AuditResult
    build: "BuildManifest"
    skipped: list[str]
    """Steps whose inputs were unchanged."""
    has_licence: bool

    @property
    def failure(self) -> str | None:
        return self.audit.failure


@taking(Refresh)
def refresh(options: Refresh) -> RefreshResult:
    from glan.card.facts import read_facts_file
    from glan.release.audits import AuditStep
    from glan.release.build import BuildStep
    from glan.release.cards import has_licence, store_facts
    from glan.release.inherit import inherit
    from glan.release.steps import DedupStep, StatsStep
    from glan.release.update import updating
    from glan.release.wanted import wanted_configs

    corpus, facts = options.open_corpus(), read_facts_file(options.facts)
    with updating(options.out, corpus, options.replace) as folder:
        release = folder.release
        wanted = wanted_configs(release, corpus, options.config, options)
        inherit(release, corpus, rebuilt=list(wanted.given))
        store_facts(release, facts)
        stats = StatsStep(release, corpus, options, options.domain_map)
        dedup = DedupStep(release, corpus, options, options)
        audit = AuditStep(release, corpus, options, options)
        build = BuildStep(release, corpus, options, wanted, follows_dedup=True)
        skipped = folder.run_what_changed([stats, dedup, audit, build])
        return RefreshResult(
            out=release.root,
            stats=stats.result,
            dedup=DedupResult(*dedup.result),
            audit=AuditResult.of(audit, options.fail_on_leak),
            build=build.stored(),  # with any other config that had to follow the flags
            skipped=skipped,
            has_licence=has_licence(release),
        )
