"""What to look for, and with which layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from glan.errors import require
from glan.options import Data, Options, Place, listed

LAYERS = {
    "jaccard": "glan.audit.lexical.jaccard",
    "overlap": "glan.audit.lexical.overlap",
    "semantic": "glan.audit.semantic.layer",
}
"""Each layer's module, whose `make` takes a `Setting`. It is imported only when it is used."""
DEFAULT_LAYERS = ("jaccard", "overlap")
DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAPER_ENCODER = "intfloat/multilingual-e5-base"


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Options):
    """Columns of a benchmark file"""

    stem_column: Annotated[str | None, "The column, or nested path, of each item's question."] = (
        None
    )
    passage_column: Annotated[str | None, "The column of its passage."] = None
    option_columns: Annotated[
        str | Sequence[str] | None, "The columns of its options, with commas between."
    ] = None

    @property
    def named_columns(self) -> dict[str, str]:
        names = ("stem_column", "passage_column", "option_columns")
        return {name: ",".join(listed(v)) for name in names if (v := getattr(self, name))}


@dataclass(frozen=True, kw_only=True)
class AuditOptions(ColumnOptions):
    """Audit"""

    benchmark: Annotated[
        Data | Sequence[Data],
        "A name or suite from `glan benchmarks`, NAME=FOLDER, NAME@REVISION, a path, a Hub id, "
        "or a YAML file of entries. Repeat for several.",
    ] = ("kmmlu", "kobest", "haerae")
    layers: Annotated[
        str | Sequence[str] | None,
        "Any of jaccard, overlap and semantic, with commas between; or all. The default is the "
        "first two, and any that a benchmark had in this folder.",
    ] = None
    encoder: Annotated[
        Place | Sequence[Place],
        "A sentence-transformers model. Adds the semantic layer. Repeat for an ensemble.",
    ] = ()
    budget: Annotated[
        int | None, "The most tokens of corpus text to encode. The default is all that may leak."
    ] = None
    device: Annotated[str | None, "Where to encode: cpu, cuda, cuda:1 or mps."] = None
    decisions: Annotated[Place | None, "A CSV of benchmark, item, row and verdict."] = None
    only: Annotated[bool, "Drop the results for other benchmarks that the folder holds."] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(listed(self.benchmark), "Name at least one --benchmark.")
        require(self.budget is None or self.budget > 0, "--budget must be above 0.")
        self.chosen_layers("full")

    def method(self, protocol: str) -> tuple[object, ...]:
        """What decides how a benchmark is audited."""
        return (
            self.chosen_layers(protocol),
            self.encoders(protocol),
            self.budget,
            self.named_columns,
        )

    def encoders(self, protocol: str) -> list[str]:
        default = PAPER_ENCODER if protocol == "paper" else DEFAULT_ENCODER
        names = dict.fromkeys(map(str, listed(self.encoder) or [default]))
        return list(names) if "semantic" in self.chosen_layers(protocol) else []

    def chosen_layers(self, protocol: str) -> list[str]:
        given = ",".join(listed(DEFAULT_LAYERS if self.layers is None else self.layers))
        named = {name.strip().lower() for name in given.split(",")}
        require(
            named <= {*LAYERS, "all"},
            f"--layers {given!r} is not understood. Use {', '.join(LAYERS)} or all.",
        )
        if self.encoder or protocol == "paper":
            named.add("semantic")
        return [layer for layer in LAYERS if layer in named or "all" in named]
