"""What an audit and a dedup of this very source say about its rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.digests import digest_of
from glan.kernels.arrays import I64, Bools, marks_of, to_numpy
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import Manifests
from glan.text.texts import strings


def cluster_labels(rows: int, clusters: pa.Table) -> I64:
    labels = np.arange(rows)
    labels[to_numpy(clusters["row"])] = to_numpy(clusters["cluster"])
    return labels


def evidence_digest(audit: Contamination | None, duplicates: Duplicates | None) -> str:
    return digest_of([manifest and manifest.tables for manifest in (audit, duplicates)])


@dataclass(frozen=True)
class Leaks:
    """An element for each row."""

    flagged: Bools
    in_question: Bools
    cleared: Bools
    """A person decided that the row is clean of some item."""


@dataclass(frozen=True)
class Evidence:
    manifests: Manifests
    audit: Contamination | None
    duplicates: Duplicates | None

    @classmethod
    def of(cls, manifests: Manifests | None, source: SourceInfo) -> "Evidence":
        """A manifest of other questions and answers, or of the paper's sample, is no evidence."""
        manifests = manifests or Manifests("", lambda _: None)

        def holds(manifest: Contamination | Duplicates) -> bool:
            same = manifest.source.roles_fingerprint == source.roles_fingerprint
            return same and manifest.method.protocol == "full"

        audit, duplicates = manifests.read(Contamination), manifests.read(Duplicates)
        return cls(
            manifests,
            audit if audit and holds(audit) else None,
            duplicates if duplicates and holds(duplicates) else None,
        )

    @property
    def digest(self) -> str:
        return evidence_digest(self.audit, self.duplicates)

    def duplicate_tables(self) -> dict[str, pa.Table] | None:
        found = self.duplicates
        return {name: self.manifests.table(found, name) for name in found.tables} if found else None

    def leaks(self) -> Leaks | None:
        if self.audit is None:
            return None
        rows, matches = self.audit.source.rows, self.manifests.table(self.audit, "matches.parquet")

        def rows_with(table: pa.Table, column: str, value: str) -> Bools:
            chosen = to_numpy(pc.is_in(table[column], strings([value])))
            return marks_of(to_numpy(table["row"])[chosen], rows)

        flagged = matches.filter(matches["flagged"])
        is_decided = "decision" in matches.column_names
        return Leaks(
            marks_of(to_numpy(flagged["row"]), rows),
            rows_with(flagged, "field", "question"),
            rows_with(matches, "decision", "clean") if is_decided else np.zeros(rows, np.bool_),
        )
