"""What counts as a duplicate, and how to search."""

from dataclasses import dataclass
from typing import Literal

from glan.errors import require


@dataclass(frozen=True, kw_only=True)
class DedupOptions:
    threshold: float = 0.9
    """The trigram Jaccard at which two questions are near duplicates."""
    method: Literal["exact", "minhash"] = "exact"
    """minhash keeps no text in memory, is slower, and may miss 1% of pairs at the threshold."""

    def __post_init__(self) -> None:
        require(0 < self.threshold <= 1, "--threshold must be above 0 and at most 1.")
        require(self.method in ("exact", "minhash"), "--method must be exact or minhash.")
