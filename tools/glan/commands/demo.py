"""glan demo"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from glan.audit.options import AuditOptions
from glan.commands.common import Configs, Facts, FailOnLeak, Out, Replace, taking
from glan.commands.refresh import RefreshResult, refresh
from glan.corpus.options import Sampling
from glan.dedup.options import DedupOptions
from glan.options import Data
from glan.runtime import Runtime
from glan.shape.options import ShapeOptions

_FILES = Path(__file__).parents[1] / "demo"


@dataclass(frozen=True)
class Demo(Runtime, AuditOptions, ShapeOptions, DedupOptions, Sampling):
    """Run refresh on a model-written sample, against a model-written exam with planted leaks."""

    out: Out = "release"
    _: KW_ONLY
    benchmark: Annotated[Data | Sequence[Data], "In place of the sample's exam."] = str(
        _FILES / "sample-exam.csv"
    )
    domain_map: Annotated[Data | None, "In place of the sample's map."] = str(
        _FILES / "domains.csv"
    )
    config: Configs = ()
    facts: Facts = str(_FILES / "facts.yaml")
    fail_on_leak: FailOnLeak = False
    replace: Replace = False


@taking(Demo)
def demo(options: Demo) -> RefreshResult:
    return refresh(_FILES / "sample.jsonl", **options.values(Demo))
