"""What to look for, and with which layers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from glan.errors import require

LAYERS = ("jaccard", "overlap", "semantic")
DEFAULT_BENCHMARKS = ("kmmlu", "kobest", "haerae")
DEFAULT_ENCODER = "intfloat/multilingual-e5-base"


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    benchmark: Sequence[str] = DEFAULT_BENCHMARKS
    """kmmlu, kobest, haerae, click, NAME=FOLDER, NAME@REVISION, a path or a Hub id. Repeatable."""
    layers: str = "jaccard,overlap"
    """Any of jaccard, overlap and semantic, with commas between; or all."""
    encoder: Sequence[str] = ()
    """A sentence-transformers model. Adds the semantic layer. Repeat for an ensemble."""
    budget: int = 1_000_000
    """Tokens of corpus text to encode on a CPU."""
    stem_column: str | None = None
    """The column of a benchmark file that holds each item's question."""
    passage_column: str | None = None
    """The column that holds its passage."""
    option_columns: str | None = None
    """The columns that hold its options, with commas between; or one that holds a list."""

    def __post_init__(self) -> None:
        # Python callers may pass one value or a path for a list, and a list for "a,b".
        for name in ("benchmark", "encoder"):
            if isinstance(value := getattr(self, name), str | os.PathLike) or hasattr(
                value, "shape"
            ):
                object.__setattr__(self, name, (value,))
        for name in ("layers", "option_columns"):
            if not isinstance(value := getattr(self, name), str | None):
                object.__setattr__(self, name, ",".join(value))
        require(self.benchmark, "Name at least one --benchmark.")
        require(self.budget > 0, "--budget must be above 0.")
        self.chosen_layers("full")

    def encoders(self, protocol: str) -> list[str]:
        wanted = "semantic" in self.chosen_layers(protocol)
        return list(dict.fromkeys(map(str, self.encoder or [DEFAULT_ENCODER]))) if wanted else []

    @property
    def columns(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if "_column" in name and value}

    def chosen_layers(self, protocol: str) -> list[str]:
        named = {name.strip().lower() for name in self.layers.split(",")}
        require(
            named <= {*LAYERS, "all"},
            f"--layers {self.layers!r} is not understood. Use {', '.join(LAYERS)} or all.",
        )
        if self.encoder or protocol == "paper":
            named.add("semantic")
        return [layer for layer in LAYERS if layer in named or "all" in named]
