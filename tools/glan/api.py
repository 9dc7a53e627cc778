"""One function per command, with its flags as keywords.

    result = api.audit(["a.jsonl", "b.parquet"], "release", benchmark="korean")

Each returns a typed result, and raises `GlanError` if it cannot run. A source is a path, a Hub id,
a Dataset or a DataFrame, or a list of those. None is the published corpus.
"""

from glan.commands.audit import audit
from glan.commands.benchmarks import benchmarks
from glan.commands.build import build
from glan.commands.card import card
from glan.commands.clean import clean
from glan.commands.dedup import dedup
from glan.commands.demo import demo
from glan.commands.domains import domains
from glan.commands.export import export
from glan.commands.generate import generate
from glan.commands.push import push
from glan.commands.refresh import refresh
from glan.commands.stats import stats
from glan.errors import GlanError

# In the order of `glan --help`.
__all__ = [  # noqa: RUF022
    "demo",
    "clean",
    "refresh",
    "stats",
    "dedup",
    "audit",
    "build",
    "card",
    "push",
    "export",
    "benchmarks",
    "domains",
    "generate",
    "GlanError",
]
