"""A folder from an earlier version gets the files that today's commands rely on."""

from contextlib import suppress

import pyarrow as pa

from glan.errors import GlanError
from glan.manifest import migration
from glan.manifest.build import REMOVED
from glan.manifest.cleaned import CLEANED, Cleaned
from glan.manifest.evidence import Evidence
from glan.manifest.io import KINDS, manifest_files, parquet_bytes
from glan.release.folder import Release
from glan.tables.columnar import read_parquet


def upgrade(release: Release) -> None:
    manifests = release.manifests
    sources = [manifest.source for manifest in map(manifests.read_if_sound, KINDS) if manifest]
    removed = None
    with suppress(pa.ArrowException, OSError):  # a damaged one is replaced
        removed = read_parquet(path) if (path := release.find(REMOVED)) else None
    files = [name for name in release.files if name.startswith(CLEANED)]
    if files and sources and manifests.read_if_sound(Cleaned) is None:
        cleaned, leaks_removed = migration.cleaned_manifest(files, removed, sources)
        with suppress(GlanError):  # without evidence, the files count as stale
            evidence = Evidence.of(manifests, cleaned.source)
            if evidence.leaks and evidence.leaks.pairs["row"].to_pylist() == leaks_removed:
                cleaned = cleaned.model_copy(update={"evidence": evidence.flags_digest})
        release.write_all(manifest_files(cleaned))
    if removed is not None and (lines := migration.removed_lines(removed, sources)) is not removed:
        release.write(REMOVED, parquet_bytes(lines))
