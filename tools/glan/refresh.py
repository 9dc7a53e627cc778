"""The steps that fill a release folder, each alone and all in order.

Every command here has the same shape: check the options, make the scans, sweep the corpus once,
and write what the scans found.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from glan import commands, results
from glan.audit.auditing import start_audit
from glan.audit.benchmarks.loading import Benchmark, load_benchmarks
from glan.audit.layers.semantic.version import encoder_version
from glan.audit.options import AuditOptions
from glan.audit.results.decisions import Line, read_decisions
from glan.card.facts import read_facts_file
from glan.corpus.mixture import Corpus, open_corpus
from glan.corpus.sweep import Scan, Swept, require_roles, sweep
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.digests import code_digest, digest_of
from glan.errors import require, some_of
from glan.manifest.build import Build
from glan.manifest.contamination import Contamination
from glan.manifest.evidence import Evidence
from glan.manifest.io import KINDS, manifest_files
from glan.manifest.stats import Stats
from glan.options import listed
from glan.release.audits import Changes, digests_if_needed, write_audit
from glan.release.build import (
    Wanted,
    configs_as_built,
    update_after_audit,
    wanted_configs,
    write_configs,
)
from glan.release.cards import drop_facts_of_another, store_facts, write_cards
from glan.release.clean import cleaned_names, file_stamps, write_cleaned
from glan.release.folder import Release, changing
from glan.release.inherit import inherit, pushed_build
from glan.release.plans import duplicates_of, manifests_of, own_dedup, plan_configs
from glan.release.removed import examples_of, write_removed
from glan.shape.configs import CONFIGS
from glan.shape.maps import read_domain_map
from glan.shape.options import DropOptions, Recipe, ShapeOptions
from glan.shape.select import Survey, make_plans
from glan.shape.shaper import Rule, Shaper
from glan.stats import StatsScan
from glan.text.labels import label_key

STEPS = ("stats", "dedup", "audit", "build")


def corpus_of(options: commands.OnCorpus) -> Corpus:
    return open_corpus(options.source, options, options)


def _changing(options: commands.IntoRelease, corpus: Corpus) -> AbstractContextManager[Release]:
    out = Path(options.out).expanduser()
    folders = [source.folder.resolve() for source in corpus.sources if source.folder]
    require(
        out.resolve() not in folders, f"--out {out} is the source itself. Choose another folder."
    )
    return changing(out, corpus.paths(), options)


def _read(release: Release, corpus: Corpus, scans: Sequence[Scan | None]) -> Swept:
    """The sweep. Unchanged rows keep their revision, or our push would outdate the manifests."""
    swept = sweep(corpus, [scan for scan in scans if scan], "Reading rows")
    source = swept.info
    drop_facts_of_another(release, source)
    places = filter(None, (release.manifests, manifests_of(corpus))) if source.revision else ()
    for earlier in filter(
        None, (manifests.of(kind, source) for manifests in places for kind in KINDS)
    ):
        if earlier.source.name == source.name:
            recorded = {"revision": earlier.source.revision, "origins": earlier.source.origins}
            return swept.with_info(source.model_copy(update=recorded))
    return swept


def _domains(domain_map: Any) -> dict[str, str] | None:
    return None if domain_map is None else read_domain_map(domain_map)


def _write_stats(
    release: Release,
    scan: StatsScan,
    swept: Swept,
    options: commands.Sampling,
    domains: Mapping[str, str] | None,
) -> list[str]:
    require_roles(swept.info, swept.corpus.named)
    if domains and (lacking := [s for s in scan.labels("subject") if label_key(s) not in domains]):
        release.notify(
            f"The domain map lacks subjects, which count as other: {some_of(lacking, 3)}"
        )
    return release.write_all(
        manifest_files(scan.finish(swept.info, options.protocol, options.seed, domains))
    )


def _write_dedup(
    release: Release, scan: DedupScan, swept: Swept, options: commands.Sampling
) -> list[str]:
    require_roles(swept.info, swept.corpus.named, ["question"])
    return release.write_all(manifest_files(*scan.finish(swept.info, options.protocol)))


def stats(options: commands.Stats) -> Stats:
    corpus, domains, scan = corpus_of(options), _domains(options.domain_map), StatsScan()
    with _changing(options, corpus) as release:
        _write_stats(release, scan, _read(release, corpus, [scan]), options, domains)
    return results.manifest(release, Stats)


def dedup(options: commands.Dedup) -> results.DedupResult:
    corpus = corpus_of(options)
    with _changing(options, corpus) as release:
        scan = DedupScan(corpus, options, options.seed)
        _write_dedup(release, scan, _read(release, corpus, [scan]), options)
    return results.DedupResult.of(release)


def _audit(
    release: Release,
    corpus: Corpus,
    options: commands.Audit,
    more_scans: Sequence[Scan | None] = (),
) -> tuple[Swept, Changes]:
    lines, benchmarks = (
        read_decisions(options.decisions),
        load_benchmarks(options.benchmark, options),
    )
    running = start_audit(corpus, benchmarks, options, options.protocol, options.seed)
    digests = digests_if_needed(release, lines)
    swept = _read(release, corpus, [*running.scans, digests, *more_scans])
    manifest, changes, _ = write_audit(release, running, swept, lines, digests)
    update_after_audit(release, swept, manifest)
    return swept, changes


def audit(options: commands.Audit) -> results.AuditResult:
    corpus = corpus_of(options)
    with _changing(options, corpus) as release:
        _, changes = _audit(release, corpus, options)
    return results.AuditResult.of(release, changes, options.fail_on_leak)


def clean(options: commands.Clean) -> results.CleanResult:
    require(options.protocol == "full", "clean reads every row, so it takes no --protocol paper.")
    shaper = Shaper(Recipe("clean", ShapeOptions(drop_leaks=True, **options.values(DropOptions))))
    corpus, survey = corpus_of(options), Survey([shaper])
    cleaned_names(corpus)  # a file that cannot be written is refused before any is read
    with _changing(options, corpus) as release:
        stamps, near = file_stamps(corpus), own_dedup(corpus, [shaper], release.manifests)
        swept, changes = _audit(release, corpus, options, [survey, near])
        evidence = Evidence.of(release.manifests, swept.info)
        duplicates = duplicates_of(swept, evidence, near) if options.drop_near else None
        plan = make_plans(
            survey, ["clean"], swept.info, evidence.leaks(), duplicates, options.seed
        )["clean"]
        files = write_cleaned(release, swept, plan.rules != Rule.KEPT, stamps)
        write_removed(release, swept.info, {"clean": plan.rules}, CONFIGS)
        examples = examples_of(swept, plan.rules)
    audited = results.AuditResult.of(release, changes, options.fail_on_leak)
    kept = np.flatnonzero(plan.rules == Rule.KEPT).tolist()
    return results.CleanResult(release.root, files, kept, plan.removed, examples, audited)


def _wanted(options: commands.Build, corpus: Corpus) -> Wanted:
    """With no config or option given, a repo's configs are built as they were pushed."""
    names, shaping = listed(options.config), options.narrowed(ShapeOptions)
    if not (names or shaping.given) and (pushed := pushed_build(corpus)):
        return configs_as_built(pushed, list(CONFIGS), are_named=False)
    return wanted_configs(names, shaping)


def build(options: commands.Build) -> Build:
    corpus = corpus_of(options)
    wanted = _wanted(options, corpus)
    with _changing(options, corpus) as release:
        survey, near = Survey(wanted.shapers), own_dedup(corpus, wanted.shapers, release.manifests)
        swept = _read(release, corpus, [survey, near])
        plans = plan_configs(survey, swept, release.manifests, near, options.seed)
        write_configs(release, swept, plans, wanted, options.seed)
        write_cards(release, only=swept.info)
    return results.manifest(release, Build)


def _step_keys(
    options: commands.Refresh,
    corpus: Corpus,
    benchmarks: list[Benchmark],
    lines: list[Line],
    wanted: Wanted,
) -> dict[str, str]:
    """A digest of all that each step's result depends on, but for the steps before it."""
    shared = (code_digest(), corpus.identity(), options.protocol, options.seed)
    auditing = options.values(AuditOptions) | {
        "benchmark": [(b.name, b.argument, b.revision, b.fingerprint) for b in benchmarks],
        "encoder": [encoder_version(name) for name in options.encoders(options.protocol)],
        "decisions": [line.decision for line in lines],
    }
    inputs = {
        "stats": _domains(options.domain_map),
        "dedup": options.narrowed(DedupOptions),
        "audit": auditing,
        "build": [(shaper.recipe.name, shaper.described()) for shaper in wanted.shapers],
    }
    return {step: digest_of(shared, inputs[step]) for step in STEPS}


def _build_key(release: Release, key: str) -> str:
    """With the audit and the duplicates, which decide which rows a config keeps."""
    names = ("manifests/contamination.json", "manifests/duplicates.json")
    return digest_of(key, [release.files.get(name) for name in names])


def refresh(options: commands.Refresh) -> results.RefreshResult:
    corpus, facts, seed = corpus_of(options), read_facts_file(options.facts), options.seed
    wanted, lines = _wanted(options, corpus), read_decisions(options.decisions)
    benchmarks = load_benchmarks(options.benchmark, options)
    keys, changes = _step_keys(options, corpus, benchmarks, lines, wanted), Changes()
    with _changing(options, corpus) as release:
        inherit(release, corpus, rebuilt=list(wanted.flags))
        due = [step for step in STEPS[:3] if not release.is_current(step, keys[step], options)]
        if {"dedup", "audit"} & set(due) or not release.is_current(
            "build", _build_key(release, keys["build"]), options
        ):
            due.append("build")

        counting = StatsScan() if "stats" in due else None
        pairing = DedupScan(corpus, options, seed) if "dedup" in due else None
        running = (
            start_audit(corpus, benchmarks, options, options.protocol, seed)
            if "audit" in due
            else None
        )
        digests = digests_if_needed(release, lines) if running else None
        survey = Survey(wanted.shapers) if "build" in due else None
        scans = [counting, pairing, *(running.scans if running else ()), digests, survey]

        if due:
            swept = _read(release, corpus, scans)
            if counting:
                files = _write_stats(
                    release, counting, swept, options, _domains(options.domain_map)
                )
                release.finish_step("stats", keys["stats"], files)
            if pairing:
                release.finish_step(
                    "dedup", keys["dedup"], _write_dedup(release, pairing, swept, options)
                )
            if running:
                _, changes, files = write_audit(release, running, swept, lines, digests)
                release.finish_step("audit", keys["audit"], files)
            if survey:
                plans = plan_configs(survey, swept, release.manifests, None, seed)
                files = write_configs(release, swept, plans, wanted, seed)
                if wanted.are_named:  # the configs that were kept may rest on an earlier audit
                    update_after_audit(release, swept, results.manifest(release, Contamination))
                release.finish_step(
                    "build",
                    _build_key(release, keys["build"]),
                    [n for n in files if n in release.files],
                )
        store_facts(release, facts)
        write_cards(release)
    skipped = [step for step in STEPS if step not in due]
    return results.RefreshResult.of(release, changes, skipped, options.fail_on_leak)
