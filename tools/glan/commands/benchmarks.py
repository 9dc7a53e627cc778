"""glan benchmarks"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from glan.audit.options import ColumnOptions
from glan.commands.common import taking
from glan.options import Data, listed

if TYPE_CHECKING:
    from glan.audit.benchmarks.catalogue import Entry
    from glan.audit.benchmarks.items import Item
    from glan.manifest.contamination import Reading


@dataclass(frozen=True)
class Benchmarks(ColumnOptions):
    """List the catalogue, or show how the named benchmarks are read."""

    names: Annotated[Data | Sequence[Data], "Anything that --benchmark takes."] = ()


@dataclass(frozen=True)
class BenchmarkRead:
    name: str
    origin: str
    items: int
    reading: "Reading"
    first_item: "Item"


@dataclass(frozen=True)
class BenchmarksResult:
    catalogue: "dict[str, Entry]"
    """Empty if benchmarks were named."""
    read: list[BenchmarkRead]


@taking(Benchmarks)
def benchmarks(options: Benchmarks) -> BenchmarksResult:
    from glan.audit.benchmarks.catalogue import catalogue
    from glan.audit.benchmarks.loading import load_benchmarks

    if not listed(options.names):
        return BenchmarksResult(catalogue(), [])
    read = [
        BenchmarkRead(each.name, each.origin, each.size, each.reading, each.items[0])
        for each in load_benchmarks(options.names, options)
    ]
    return BenchmarksResult({}, read)
