"""What an audit and a dedup of this very source say about its rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glan.files import digest_of
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import Manifests
from glan.text.arrays import strings, to_numpy


def cluster_labels(rows: int, clusters: pa.Table) -> NDArray[np.int64]:
    labels = np.arange(rows)
    labels[to_numpy(clusters["row"])] = to_numpy(clusters["cluster"])
    return labels


def evidence_digest(audit: Contamination | None, duplicates: Duplicates | None) -> str:
    return digest_of([manifest and manifest.tables for manifest in (audit, duplicates)])


class Evidence:
    """A manifest of other rows, or of the paper's sample, is no evidence."""

    def __init__(self, manifests: Manifests | None, source: SourceInfo) -> None:
        self._manifests, self._rows = manifests or Manifests("", lambda _: None), source.rows
        audit = self._manifests.of(Contamination, source)
        duplicates = self._manifests.of(Duplicates, source)
        self.audit = audit if audit and audit.method.protocol == "full" else None
        self.duplicates = (
            duplicates if duplicates and duplicates.method.protocol == "full" else None
        )

    @property
    def digest(self) -> str:
        return evidence_digest(self.audit, self.duplicates)

    def clusters(self) -> NDArray[np.int64] | None:
        if self.duplicates is None:
            return None
        return cluster_labels(
            self._rows, self._manifests.table(self.duplicates, "clusters.parquet")
        )

    def leaked(self, clusters: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Flagged rows, and the duplicates of a flagged question."""
        leaked = np.zeros(self._rows, np.bool_)
        if self.audit:
            matches = self._manifests.table(self.audit, "matches.parquet")
            matches = matches.filter(matches["flagged"])
            rows = to_numpy(matches["row"])
            in_question = to_numpy(pc.is_in(matches["field"], strings(["question"])))
            leaked = np.isin(clusters, clusters[rows[in_question]])
            leaked[rows] = True
        return leaked
