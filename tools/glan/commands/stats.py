"""glan stats"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from glan.commands.common import IntoFolder, taking
from glan.corpus.options import Sampling
from glan.options import Data

if TYPE_CHECKING:
    from glan.manifest.stats import Stats as StatsManifest


@dataclass(frozen=True, kw_only=True)
class Stats(IntoFolder, Sampling):
    """Measure lengths, levels, subjects, language and faulty answers."""

    domain_map: Annotated[Data | None, "A map from `glan domains`."] = None


@taking(Stats)
def stats(options: Stats) -> "StatsManifest":
    from glan.release.steps import StatsStep
    from glan.release.update import updating

    corpus = options.open_corpus()
    with updating(options.out, corpus, options.replace) as folder:
        step = StatsStep(folder.release, corpus, options, options.domain_map)
        folder.run(step)
    return step.result
