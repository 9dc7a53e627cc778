"""An audit's results, added to those that the release already has."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from glan.audit.auditing import Audit, finish_audit
from glan.audit.results.decisions import (
    DECISIONS,
    Decision,
    Line,
    RowDigests,
    decide,
    decisions_table,
    stored_decisions,
)
from glan.audit.results.findings import FLAGGED_ITEMS, Findings, stored_findings
from glan.audit.results.summary import flagged_items_csv, summarise
from glan.audit.review.entries import Description, Key, stored_descriptions
from glan.audit.review.page import review_of
from glan.corpus.sweep import Swept
from glan.errors import GlanError, first_line
from glan.manifest.contamination import AuditMethod, Contamination
from glan.manifest.io import manifest_files, parquet_bytes, table_digest
from glan.release.folder import Release
from glan.tables.columnar import read_parquet

REVIEW_PAGE = "review/index.html"
_DESCRIPTIONS = "review/texts.parquet"
_DECISIONS = f"manifests/{DECISIONS}"


@dataclass(frozen=True)
class Changes:
    """What became of the release's earlier results."""

    kept: list[str] = field(default_factory=list)
    """Benchmarks that this run did not audit, and whose results still hold."""
    lapsed: dict[str, str] = field(default_factory=dict)
    """Benchmarks whose earlier results are gone, each with the reason."""
    lapsed_decisions: list[Decision] = field(default_factory=list)


def digests_if_needed(release: Release, lines: list[Line]) -> RowDigests | None:
    return RowDigests() if lines or release.find(_DECISIONS) else None


def write_audit(
    release: Release, audit: Audit, swept: Swept, lines: list[Line], digests: RowDigests | None
) -> tuple[Contamination, Changes, list[str]]:
    """Stage the results. Returns the manifest, what changed, and the files' names."""
    fresh, method = finish_audit(audit, swept)
    findings, method, kept, lapsed = _with_earlier(
        release, fresh, method, swept, audit.options.only
    )
    rows = np.concatenate(digests.parts) if digests else np.empty(0, np.uint64)
    findings, decisions, lapsed_decisions = decide(
        findings, _stored_decisions(release), lines, rows
    )
    tables = findings.tables() | ({DECISIONS: decisions_table(decisions)} if decisions else {})
    digested = {name: table_digest(table) for name, table in tables.items()}
    manifest = summarise(findings, swept.info, method, len(lapsed_decisions), digested)
    review = review_of(
        findings, manifest, audit.index, swept, _descriptions(release) if kept else {}
    )
    files = manifest_files(manifest, tables) | {
        f"manifests/{FLAGGED_ITEMS}": flagged_items_csv(findings),
        REVIEW_PAGE: review.page,
        _DESCRIPTIONS: parquet_bytes(review.descriptions),
        "review/.gitignore": b"*\n",
    }
    release.remove_others(_DECISIONS, files)
    return manifest, Changes(kept, lapsed, lapsed_decisions), release.write_all(files)


def _with_earlier(
    release: Release, fresh: Findings, method: AuditMethod, swept: Swept, only: bool
) -> tuple[Findings, AuditMethod, list[str], dict[str, str]]:
    earlier = release.manifests.read_if_sound(Contamination)
    if earlier is None:
        return fresh, method, [], {}
    now = {benchmark.name: benchmark for benchmark in fresh.benchmarks}
    others = [benchmark for benchmark in earlier.benchmarks if benchmark.name not in now]
    for holds, reason in (
        (not only, "--only was given"),
        (earlier.source.has_rows_of(swept.info), "the rows have changed"),
        (
            earlier.method.protocol == method.protocol,
            f"they were for --protocol {earlier.method.protocol}",
        ),
    ):
        if not holds:
            return fresh, method, [], {benchmark.name: reason for benchmark in others}
    lapsed = {}
    for old in (b for b in earlier.benchmarks if b.name in now and b.flagged_rows):
        if old.reading and old.fingerprint != now[old.name].fingerprint:
            lapsed[old.name] = "a benchmark of that name with other items replaced them"
        elif dropped := [
            n for n, s in old.layers.items() if s.flagged_items and n not in method.layers
        ]:
            lapsed[old.name] = f"this run left out the layer {' and '.join(dropped)}"
    if not others:
        return fresh, method, [], lapsed
    try:
        stored = stored_findings(release.manifests, earlier)
    except GlanError as error:
        raise GlanError(f"{error} With --only, the earlier results are dropped.") from error
    kept = [benchmark.name for benchmark in others]
    order = list(dict.fromkeys(b.name for b in (*earlier.benchmarks, *fresh.benchmarks)))
    layers = dict.fromkeys([*method.layers, *(layer for b in others for layer in b.layers)])
    semantic = method.semantic or (earlier.method.semantic if "semantic" in layers else None)
    method = method.model_copy(update={"layers": list(layers), "semantic": semantic})
    return (stored.of_benchmarks(kept) + fresh).of_benchmarks(order), method, kept, lapsed


def _stored_decisions(release: Release) -> list[Decision]:
    path = release.find(_DECISIONS)
    try:
        return stored_decisions(read_parquet(path) if path else None)
    except (pa.ArrowException, OSError, TypeError) as error:
        raise GlanError(
            f"{path} is damaged ({first_line(error)}). Restore or remove it."
        ) from error


def _descriptions(release: Release) -> dict[Key, Description]:
    with suppress(pa.ArrowException, OSError):  # the page then says what it leaves out
        return stored_descriptions(read_parquet(release.root / _DESCRIPTIONS))
    return {}
