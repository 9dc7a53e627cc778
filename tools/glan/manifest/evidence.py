"""What an audit and a dedup of this very source say about its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.digests import digest_of
from glan.kernels.arrays import I64, Bools, marks_of, to_arrow, to_numpy
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import MATCHES, Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import Manifests, table_digest
from glan.text.texts import strings


def cluster_labels(rows: int, clusters: pa.Table) -> I64:
    labels = np.arange(rows)
    labels[to_numpy(clusters["row"])] = to_numpy(clusters["cluster"])
    return labels


def evidence_digest(audit: Contamination | None, duplicates: Duplicates | None) -> str:
    return digest_of([manifest and manifest.tables for manifest in (audit, duplicates)])


@dataclass(frozen=True)
class Leaks:
    pairs: pa.Table
    """`benchmark`, `item` and `row` of each flagged row's first flag, in row order."""
    # For each row:
    flagged: Bools
    in_question: Bools
    cleared: Bools
    """A person decided that the row is clean of some item."""

    @property
    def digest(self) -> str:
        marked = (np.flatnonzero(marks).tolist() for marks in (self.in_question, self.cleared))
        return digest_of(table_digest(self.pairs), *marked)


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

    @property
    def flags_digest(self) -> str | None:
        """Of the rows and their flags. Unlike `digest`, it stays when only scores change."""
        if self.audit is None or self.leaks is None:
            return None
        return digest_of(self.audit.source.fingerprint, self.leaks.digest)

    def duplicate_tables(self) -> dict[str, pa.Table] | None:
        found = self.duplicates
        return {name: self.manifests.table(found, name) for name in found.tables} if found else None

    @cached_property
    def leaks(self) -> Leaks | None:
        if self.audit is None:
            return None
        rows, matches = self.audit.source.rows, self.manifests.table(self.audit, MATCHES)

        def rows_with(table: pa.Table, column: str, value: str) -> Bools:
            chosen = to_numpy(pc.is_in(table[column], strings([value])))
            return marks_of(to_numpy(table["row"])[chosen], rows)

        flagged = matches.filter(matches["flagged"])
        flagged_rows, firsts = np.unique(to_numpy(flagged["row"]), return_index=True)
        return Leaks(
            flagged.select(["benchmark", "item", "row"]).take(to_arrow(firsts)),
            marks_of(flagged_rows, rows),
            rows_with(flagged, "field", "question"),
            rows_with(matches, "decision", "clean"),
        )
