"""From a survey to plans, with the audit and the duplicates that they rest on."""

from typing import NamedTuple

import pyarrow as pa

from glan.corpus.mixture import Corpus
from glan.corpus.sweep import Swept, require_roles, sweep
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.errors import GlanError
from glan.manifest.duplicates import Duplicates
from glan.manifest.evidence import Evidence, Leaks
from glan.manifest.io import Manifests
from glan.options import Place
from glan.shape.select import Plan, Survey, make_plans, obstacle
from glan.shape.shaper import Shaper
from glan.tables.source import open_listing

_NEEDS_EVIDENCE = (
    "it needs a full-protocol audit and dedup of these very rows. "
    "Run `glan refresh`, then give its folder as the release"
)


class Plans(NamedTuple):
    made: dict[str, Plan]
    left_out: dict[str, str]
    """The reason for each config that cannot be made."""
    evidence: Evidence
    leaks: Leaks | None


def manifests_of(corpus: Corpus, release: Place | None = None) -> Manifests | None:
    """Those of `release`, or else a lone source's own."""
    own = corpus.sources[0].listing if len(corpus.sources) == 1 else None
    listing = own if release is None else open_listing(release)
    return Manifests(listing.label, listing.find) if listing else None


def own_dedup(corpus: Corpus, is_needed: bool, manifests: Manifests | None) -> DedupScan | None:
    """If no manifest will give the duplicates that are needed, the same sweep finds them."""
    is_expected = manifests is not None and manifests.has(Duplicates)
    return DedupScan(corpus, DedupOptions(), 0) if is_needed and not is_expected else None


def duplicates_of(swept: Swept, evidence: Evidence, scan: DedupScan | None) -> dict[str, pa.Table]:
    if tables := evidence.duplicate_tables():
        return tables
    if scan is None:
        scan = DedupScan(swept.corpus, DedupOptions(), 0)
        sweep(swept.corpus, [scan], "Finding duplicates")
    return scan.finish(swept.info)[1]


def plan_configs(
    survey: Survey, swept: Swept, manifests: Manifests | None, dedup: DedupScan | None, seed: int
) -> Plans:
    source = swept.info
    require_roles(source, swept.corpus.named)
    evidence, left_out = Evidence.of(manifests, source), {}
    for recipe in (shaper.recipe for shaper in survey.shapers):
        audit = evidence.audit if evidence.duplicates else None
        # Flat configs carry every column, so the audit must have read those too.
        is_audited = audit and (recipe.chat or audit.source.fingerprint == source.fingerprint)
        lacks_evidence = recipe.options.drop_leaks and not is_audited
        if reason := _NEEDS_EVIDENCE if lacks_evidence else obstacle(recipe, source):
            left_out[recipe.name] = reason
    recipes = [shaper.recipe for shaper in survey.shapers if shaper.recipe.name not in left_out]
    needs_clusters = any(recipe.needs_clusters for recipe in recipes)
    duplicates = duplicates_of(swept, evidence, dedup) if needs_clusters else None
    leaks = evidence.leaks if any(recipe.options.drop_leaks for recipe in recipes) else None
    plans = make_plans(survey, [recipe.name for recipe in recipes], source, leaks, duplicates, seed)
    for name, plan in plans.items():
        if not plan.splits:
            removed = ", ".join(f"{rule} {rows:,}" for rule, rows in plan.removed.items())
            advice = ". --format messages in a .jsonl file holds most" * ("format" in plan.removed)
            left_out[name] = f"its rules remove every row ({removed}){advice}"
    return Plans(
        {name: plan for name, plan in plans.items() if plan.splits}, left_out, evidence, leaks
    )


def plan_one(
    corpus: Corpus, shaper: Shaper, manifests: Manifests | None, seed: int
) -> tuple[Swept, Plan]:
    survey, dedup, name = (
        Survey([shaper]),
        own_dedup(corpus, shaper.recipe.needs_clusters, manifests),
        shaper.recipe.name,
    )
    swept = sweep(corpus, [survey, *filter(None, [dedup])], "Choosing rows")
    plans = plan_configs(survey, swept, manifests, dedup, seed)
    if name in plans.left_out:
        raise GlanError(f"{name} cannot be made: {plans.left_out[name]}.")
    return swept, plans.made[name]
