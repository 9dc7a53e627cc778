"""What every layer offers, and how one is made by its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from glan.audit.lexical.index import Index
from glan.audit.matches import Matches
from glan.audit.options import LAYERS, AuditOptions
from glan.corpus.batch import Batch
from glan.corpus.sweep import Scanner, Swept
from glan.errors import needs_extra
from glan.manifest.contamination import SemanticReport
from glan.runtime import Runtime


@dataclass(frozen=True)
class Setting:
    """What a layer is made from."""

    index: Index
    head: Sequence[Batch]
    """The corpus's first rows."""
    options: AuditOptions
    is_paper: bool
    runtime: Runtime


class Layer(Protocol):
    """A scan whose partial results add up to matches."""

    thresholds: tuple[float, ...]
    """The scores at which its table counts items."""
    report: SemanticReport | None

    @property
    def scanner(self) -> Scanner: ...

    def merge(self, partial: Any, first_row: int) -> None: ...

    def finish(self, swept: Swept) -> Matches:
        """One match for each pair that is flagged, for review, or its item's best."""
        ...

    def detect(self, batch: Batch) -> Matches:
        """After `finish`: matches in other rows, judged as the corpus's were."""
        ...


def make_layer(name: str, setting: Setting) -> Layer:
    with needs_extra(name, f"The {name} layer"):
        module = import_module(LAYERS[name])
    layer: Layer = module.make(setting)
    return layer
