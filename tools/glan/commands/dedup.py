"""glan dedup"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from glan.commands.common import IntoFolder, taking
from glan.corpus.options import Sampling
from glan.dedup.options import DedupOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from glan.manifest.duplicates import Duplicates


@dataclass(frozen=True, kw_only=True)
class Dedup(IntoFolder, DedupOptions, Sampling):
    """Find repeated prompts, and every pair of questions at or above a trigram Jaccard."""


@dataclass(frozen=True)
class DedupResult:
    manifest: "Duplicates"
    pairs: "pa.Table" = field(repr=False)
    """row_a, row_b, jaccard."""
    clusters: "pa.Table" = field(repr=False)
    """row, cluster: each row that has a duplicate, and its cluster's first row."""


@taking(Dedup)
def dedup(options: Dedup) -> DedupResult:
    from glan.release.steps import DedupStep
    from glan.release.update import updating

    corpus = options.open_corpus()
    with updating(options.out, corpus, options.replace) as folder:
        step = DedupStep(folder.release, corpus, options, options)
        folder.run(step)
    return DedupResult(*step.result)
