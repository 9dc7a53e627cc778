"""What counts as a duplicate, and how to search."""

from dataclasses import dataclass
from typing import Annotated, Literal

from glan.errors import require
from glan.options import Options


@dataclass(frozen=True, kw_only=True)
class DedupOptions(Options):
    """Duplicates"""

    threshold: Annotated[float, "The trigram Jaccard at which questions are near duplicates."] = 0.9
    method: Annotated[
        Literal["exact", "minhash"], "minhash is slower, and may miss 1% of pairs at the threshold."
    ] = "exact"
    memory: Annotated[float, "Gigabytes of questions and signatures to hold. The rest spills."] = (
        1.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 < self.threshold <= 1, "--threshold must be above 0 and at most 1.")
        require(self.memory >= 0, "--memory must be 0 or more.")
