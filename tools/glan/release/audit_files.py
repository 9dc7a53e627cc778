"""An audit's results as the folder's files."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from glan.audit.benchmarks.loading import Benchmark
from glan.audit.results.decisions import Decided, Decision, decisions_table, stored_decisions
from glan.audit.results.summary import flagged_items_csv, summarise
from glan.audit.review.entries import Description, Key, stored_descriptions
from glan.audit.review.page import review_of
from glan.corpus.sweep import Swept
from glan.errors import GlanError, first_line
from glan.kernels.arrays import U64
from glan.manifest.addresses import with_addresses
from glan.manifest.contamination import (
    DECISIONS,
    FLAGGED_ITEMS,
    MATCHES,
    AuditMethod,
    Contamination,
)
from glan.manifest.io import manifest_files, parquet_bytes, table_digest
from glan.release.folder import Release
from glan.tables.columnar import read_parquet

REVIEW_PAGE = "review/index.html"
_DESCRIPTIONS = "review/texts.parquet"
_DECISIONS = f"manifests/{DECISIONS}"


def write_results(
    release: Release,
    decided: Decided,
    method: AuditMethod,
    row_digests: U64,
    swept: Swept,
    loaded: Sequence[Benchmark],
) -> tuple[Contamination, pa.Table]:
    """Returns the manifest and the matches. `loaded` are the benchmarks that this run audited."""
    findings = decided.findings
    tables = findings.tables(row_digests)
    if decided.decisions:
        tables[DECISIONS] = decisions_table(decided.decisions)
    digests = {name: table_digest(table) for name, table in tables.items()}
    manifest = summarise(findings, swept.info, method, len(decided.lapsed), digests)
    tables[MATCHES] = with_addresses(tables[MATCHES], swept.info)
    described = _descriptions(release) if len(loaded) < len(findings.benchmarks) else {}
    review = review_of(findings, manifest, loaded, swept, described)
    files = manifest_files(manifest, tables) | {
        f"manifests/{FLAGGED_ITEMS}": flagged_items_csv(findings),
        REVIEW_PAGE: review.page,
        _DESCRIPTIONS: parquet_bytes(review.descriptions),
        "review/.gitignore": b"*\n",
    }
    release.remove(_DECISIONS, but=files)
    release.write_all(files)
    return manifest, tables[MATCHES]


def read_stored_decisions(release: Release) -> list[Decision]:
    path = release.find(_DECISIONS)
    try:
        return stored_decisions(read_parquet(path) if path else None)
    except (pa.ArrowException, OSError, TypeError) as error:
        raise GlanError(
            f"{path} is damaged ({first_line(error)}). Restore or remove it."
        ) from error


def _descriptions(release: Release) -> dict[Key, Description]:
    with suppress(pa.ArrowException, OSError, TypeError):  # the page then says what it leaves out
        return stored_descriptions(read_parquet(release.root / _DESCRIPTIONS))
    return {}
