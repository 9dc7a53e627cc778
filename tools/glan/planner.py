"""Which rows each config gets, from one read of the corpus and from its audit and dedup."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glan.corpus.reader import Corpus, Scan
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.errors import require
from glan.kernel import Array
from glan.manifest.duplicates import Duplicates
from glan.manifest.evidence import Evidence, cluster_labels
from glan.manifest.io import Manifests
from glan.shape.plan import Plan, Survey
from glan.shape.shaper import Shaper
from glan.tables.source import open_listing


def manifests_of(corpus: Corpus, release: Any = None) -> Manifests | None:
    """Those of `release`, or else the source's own."""
    listing = corpus.source.listing if release is None else open_listing(release)[0]
    return Manifests(listing.label, listing.find) if listing else None


class Planner:
    """Sweep the corpus with `scans`, then call `plans`."""

    def __init__(self, corpus: Corpus, shapers: Sequence[Shaper], seed: int) -> None:
        self._corpus, self._seed = corpus, seed
        self._surveys = [Survey(shaper) for shaper in shapers]
        self._dedup: DedupScan | None = None

    def scans(self, expect_duplicates: bool) -> list[Scan]:
        """If no manifest will give the duplicates, the same read finds them."""
        if not expect_duplicates and any(s.shaper.recipe.needs_clusters for s in self._surveys):
            self._dedup = DedupScan(self._corpus, DedupOptions(), self._seed)
        return [*self._surveys, *filter(None, [self._dedup])]

    def plans(self, evidence: Evidence) -> tuple[dict[str, Plan], dict[str, str]]:
        """A plan for each config that can be made, and for each other one the reason."""
        source, plans, left_out = self._corpus.info, {}, {}
        clusters = evidence.clusters()
        for survey in self._surveys:
            recipe, obstacle = survey.shaper.recipe, survey.obstacle(source)
            if recipe.options.drop_leaks and not (evidence.audit and evidence.duplicates):
                obstacle = (
                    "it needs a full-protocol audit and dedup of these very rows. "
                    "Run `glan refresh`, then give its folder as the release"
                )
            if obstacle:
                left_out[recipe.name] = obstacle
                continue
            if clusters is None and recipe.needs_clusters:
                clusters = self._find_clusters()
            labels = np.arange(source.rows) if clusters is None else clusters
            leaked = evidence.leaked(labels) if recipe.options.drop_leaks else None
            plan = survey.plan(source, leaked, labels, self._seed)
            if plan.splits:
                plans[recipe.name] = plan
            else:
                removed = ", ".join(f"{rule} {rows:,}" for rule, rows in plan.removed.items())
                left_out[recipe.name] = f"its rules remove every row ({removed})"
        return plans, left_out

    def _find_clusters(self) -> Array:
        if self._dedup is None:
            self._dedup = DedupScan(self._corpus, DedupOptions(), self._seed)
            self._corpus.sweep([self._dedup], "Finding duplicates")
        _, tables = self._dedup.finish(self._corpus.info)
        return cluster_labels(self._corpus.info.rows, tables["clusters.parquet"])


def plan_config(corpus: Corpus, shaper: Shaper, manifests: Manifests | None, seed: int) -> Plan:
    planner, name = Planner(corpus, [shaper], seed), shaper.recipe.name
    expected = manifests is not None and manifests.has(Duplicates)
    source = corpus.sweep(planner.scans(expected), "Choosing rows")
    plans, left_out = planner.plans(Evidence(manifests, source))
    require(name in plans, f"{name} cannot be made: {left_out.get(name)}.")
    return plans[name]
