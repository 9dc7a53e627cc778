"""glan build"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from glan.commands.common import Configs, IntoFolder, taking
from glan.corpus.options import Sampling, Seeded
from glan.shape.options import ShapeOptions

if TYPE_CHECKING:
    from glan.manifest.build import Build as BuildManifest


@dataclass(frozen=True, kw_only=True)
class Build(IntoFolder, ShapeOptions, Seeded):
    """Write the configs as Parquet that load_dataset opens."""

    config: Configs = ()


@taking(Build)
def build(options: Build) -> "BuildManifest":
    from glan.release.build import BuildStep
    from glan.release.update import updating
    from glan.release.wanted import wanted_configs

    corpus = options.open_corpus()
    with updating(options.out, corpus, options.replace) as folder:
        wanted = wanted_configs(folder.release, corpus, options.config, options)
        step = BuildStep(folder.release, corpus, Sampling(seed=options.seed), wanted)
        folder.run(step, with_card=True)
        return step.stored()  # with any other config that had to follow the flags
