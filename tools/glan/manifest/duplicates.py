"""duplicates.json."""

from typing import ClassVar, Literal

from glan.manifest.common import Manifest, Method, Model, Protocol

PAIRS = "duplicates.parquet"
CLUSTERS = "clusters.parquet"


class DedupMethod(Method):
    protocol: Protocol
    name: Literal["exact", "minhash"]
    threshold: float
    rows_compared: int
    """Rows searched for near duplicates. Identical questions are always sought in all."""
    recall: float
    """The chance of finding a given pair that lies exactly at the threshold."""


class Clusters(Model):
    count: int
    rows: int
    sizes: dict[int, int]
    """Clusters by their number of rows."""


class Duplicates(Manifest):
    file: ClassVar[str] = "duplicates.json"
    method: DedupMethod
    exact_groups: int
    redundant_rows: int
    """Rows whose whole prompt is identical to an earlier one's."""
    near_pairs: int
    """Those that duplicates.parquet lists."""
    dense_clusters: int = 0
    """Clusters with too many pairs to list. Their listed pairs connect them, so they are exact."""
    clusters: Clusters
    tables: dict[str, str]
    """A digest of the values in each Parquet table beside this file."""
