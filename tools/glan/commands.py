"""The options of each command. The command line and `glan.api` are both made from these."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from glan.audit.options import AuditOptions, ColumnOptions
from glan.corpus.options import SourceOptions
from glan.dedup.options import DedupOptions
from glan.errors import require
from glan.generate.options import GenerateOptions
from glan.options import Data, Options, Place, Typed
from glan.runtime import Reporting, Runtime
from glan.shape.options import DropOptions, Format, ShapeOptions

DEMO = Path(__file__).with_name("demo")

Source = Annotated[
    Data | Sequence[Data] | None,
    "Files, folders or Hub ids, which make one corpus. The default is the published corpus.",
]
Out = Annotated[Place, "The release folder."]
Facts = Annotated[Place | None, "YAML with the corpus's author, licence and the like."]


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    seed: Annotated[int, "Seeds samples and splits."] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.seed >= 0, "--seed must be 0 or more.")


@dataclass(frozen=True, kw_only=True)
class Sampling(Seeded):
    protocol: Annotated[Literal["full", "paper"], "Every row and item, or the paper's samples."] = (
        "full"
    )


@dataclass(frozen=True)
class OnCorpus(Runtime, SourceOptions):
    source: Source = None


@dataclass(frozen=True)
class IntoRelease(OnCorpus):
    out: Out = "release"


@dataclass(frozen=True, kw_only=True)
class Stats(IntoRelease, Sampling):
    """Measure lengths, levels, subjects, language and faulty answers."""

    domain_map: Annotated[Data | None, "A map from `glan domains`."] = None


@dataclass(frozen=True, kw_only=True)
class Dedup(IntoRelease, DedupOptions, Sampling):
    """Find repeated prompts, and every pair of questions at or above a trigram Jaccard."""


@dataclass(frozen=True, kw_only=True)
class Audit(IntoRelease, AuditOptions, Sampling):
    """Look for benchmark items in every field of every row."""

    fail_on_leak: Annotated[bool, "Exit with 1 if a row is flagged."] = False


@dataclass(frozen=True, kw_only=True)
class Clean(Audit, DropOptions):
    """Audit, and write each of the sources' files again without its flagged rows."""


@dataclass(frozen=True, kw_only=True)
class Build(IntoRelease, ShapeOptions, Seeded):
    """Write the configs as Parquet that load_dataset opens."""

    config: Annotated[str | Sequence[str], "Build only these configs.", Typed.COMMAS] = ()


@dataclass(frozen=True, kw_only=True)
class Refresh(Build, Audit, Dedup):
    """Run stats, dedup, audit, build and card, skipping what is unchanged."""

    facts: Facts = None


@dataclass(frozen=True, kw_only=True)
class Export(OnCorpus, ShapeOptions, Seeded):
    """Write a config as JSON Lines or Parquet, in a trainer's format."""

    format: Annotated[Format, "The form of each row."]
    out: Annotated[Place, "A .jsonl or .parquet file."]
    config: Annotated[str, "The config to start from."] = "sft"
    release: Annotated[
        Place | None, "The folder or repo with the audit that sft needs. The default is the source."
    ] = None
    split: Annotated[
        str | None, "The split to write. The default is all that are for training."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Load(OnCorpus, ShapeOptions, Seeded):
    """The keywords of `glan_qna_kr.load`."""

    release: Place | None = None


@dataclass(frozen=True, kw_only=True)
class Domains(OnCorpus):
    """Write an editable map from subjects to broad fields."""

    out: Annotated[Place, "A .csv file."]


@dataclass(frozen=True)
class Demo(Runtime, AuditOptions, ShapeOptions, DedupOptions, Sampling):
    """Run refresh on a model-written sample, against a model-written exam with planted leaks."""

    out: Out = "release"
    _: KW_ONLY
    benchmark: Annotated[Data | Sequence[Data], "In place of the sample's exam."] = str(
        DEMO / "sample-exam.csv"
    )
    domain_map: Annotated[Data | None, "In place of the sample's map."] = str(DEMO / "domains.csv")
    config: Annotated[str | Sequence[str], "Build only these configs.", Typed.COMMAS] = ()
    facts: Facts = str(DEMO / "facts.yaml")
    fail_on_leak: Annotated[bool, "Exit with 1 if a row is flagged."] = False


@dataclass(frozen=True)
class Benchmarks(ColumnOptions):
    """List the catalogue, or show how the named benchmarks are read."""

    names: Annotated[Data | Sequence[Data], "Anything that --benchmark takes."] = ()


@dataclass(frozen=True)
class Card(Reporting):
    """Render the cards from the manifests."""

    dir: Out = "release"
    _: KW_ONLY
    check: Annotated[bool, "Write nothing, and exit with 1 if the card is stale."] = False
    facts: Facts = None


@dataclass(frozen=True)
class Push(Runtime):
    """Publish a release to the Hub in one commit."""

    dir: Out
    repo: Annotated[str, "The dataset repo, as org/name."]
    _: KW_ONLY
    dry_run: Annotated[bool, "Show what would change, and stop."] = False
    create_pr: Annotated[bool, "Open a pull request."] = False
    yes: Annotated[bool, "Do not ask."] = False
    public: Annotated[bool, "Make a new repo public."] = False
    card_only: Annotated[bool, "Send the card and manifests, and no data."] = False
    review: Callable[[Any], object] = lambda plan: False
    """Gets the `PushPlan`, and may agree to it in place of `yes`."""


@dataclass(frozen=True, kw_only=True)
class Generate(Runtime, GenerateOptions):
    """Make new rows by the GLAN protocol, resuming any run in the folder."""

    out: Annotated[Place, "The folder for rows, facts and stored replies."]
    dry_run: Annotated[bool, "Count the requests, and send none."] = False


COMMANDS: dict[str, type[Options]] = {
    kind.__name__.lower(): kind
    for kind in (
        Demo,
        Clean,
        Refresh,
        Stats,
        Dedup,
        Audit,
        Build,
        Card,
        Push,
        Export,
        Benchmarks,
        Domains,
        Generate,
    )
}
