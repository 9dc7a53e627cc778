"""The builder's options. One that is left unset takes the config's own value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from glan.errors import require
from glan.options import Data, Options, Place, Typed, flag, listed

Format = Literal["messages", "prompt-completion", "alpaca", "sharegpt"]
BUCKETS = ("short", "medium", "long", "extreme")
BUCKET_EDGES = (512, 2048, 8192)
TEST_SHARE = 0.02

_BUDGETS = ("max_answer_chars", "max_answer_tokens", "max_example_tokens")


@dataclass(frozen=True, kw_only=True)
class DropOptions(Options):
    """Rows to drop"""

    drop_loops: Annotated[bool | None, "Drop answers that repeat themselves."] = None
    drop_refusals: Annotated[bool | None, "Drop answers that refuse."] = None
    drop_unfinished: Annotated[bool | None, "Drop answers that were cut short."] = None
    drop_repeats: Annotated[bool | None, "Keep one row of those with the same whole prompt."] = None
    drop_near: Annotated[bool | None, "Drop rows that are near duplicates of a kept row."] = None


@dataclass(frozen=True, kw_only=True)
class ShapeOptions(DropOptions):
    """Configs"""

    drop_leaks: Annotated[bool | None, "Drop rows that the audit flagged."] = None
    max_answer_chars: Annotated[int | None, "The longest answer, in characters."] = None
    max_answer_tokens: Annotated[int | None, "The longest answer, in the tokenizer's tokens."] = (
        None
    )
    max_example_tokens: Annotated[
        int | None, "The longest example under the chat template. Give a trainer the same number."
    ] = None
    tokenizer: Annotated[Place | None, "A Hub id or a folder."] = None
    overlong: Annotated[Literal["clip", "drop"] | None, "What happens to a row over a budget."] = (
        None
    )
    bucket_edges: Annotated[
        Sequence[int] | None,
        "The longest short, medium and long answer, in characters.",
        Typed.SPACES,
    ] = None
    levels: Annotated[int | Sequence[int] | None, "The levels to keep.", Typed.SPACES] = None
    domains: Annotated[str | Sequence[str] | None, "The domains to keep.", Typed.SPACES] = None
    domain_map: Annotated[Data | None, "A map from `glan domains`. Adds the domain column."] = None
    stratify: Annotated[
        Literal["level", "domain"] | None,
        "Give each level or domain equal rows, in train and test.",
    ] = None
    upsample: Annotated[bool | None, "Equalise train by repeating rows, not by dropping them."] = (
        None
    )
    test_share: Annotated[float | None, "The share of rows to hold out."] = None
    tags: Annotated[
        Literal["keep", "mask", "translate"] | None, "What happens to subject and subtopics."
    ] = None
    tag_map: Annotated[Data | None, "A glossary with the columns tag and translation."] = None
    system_turn: Annotated[bool | None, "Put the subject and level in a system turn."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _BUDGETS:
            value = getattr(self, name)
            require(
                value is None or value > 0,
                f"{flag(name)} must be 1 or more.",
            )
        for name, kind in (("levels", int), ("bucket_edges", int), ("domains", str)):
            if (value := getattr(self, name)) is not None:
                values = tuple(listed(value))
                require(
                    values and all(isinstance(each, kind) for each in values),
                    f"{flag(name)} takes one or more {'names' if kind is str else 'integers'}.",
                )
                object.__setattr__(self, name, values)
        edges = self.bucket_edges or BUCKET_EDGES
        require(
            len(edges) == 3 and 0 < edges[0] < edges[1] < edges[2],
            "--bucket-edges takes three rising lengths, such as 512 2048 8192.",
        )
        require(
            self.test_share is None or 0 < self.test_share < 1,
            "--test-share must lie between 0 and 1.",
        )

    @property
    def given(self) -> dict[str, Any]:
        return {n: value for n, value in self.values(ShapeOptions).items() if value is not None}

    @property
    def has_budget(self) -> bool:
        return any(getattr(self, name) for name in _BUDGETS)

    @property
    def counts_tokens(self) -> bool:
        return bool(self.max_answer_tokens or self.max_example_tokens)

    def as_flags(self) -> dict[str, Any]:
        """For the card's command. A local file or folder is known by its own name alone."""
        flags = {name: list(v) if isinstance(v, tuple) else v for name, v in self.given.items()}
        flags |= {
            name: file
            for name, file in (("tag_map", "tags.csv"), ("domain_map", "domains.csv"))
            if name in flags
        }
        if self.tokenizer and Path(self.tokenizer).exists():
            flags["tokenizer"] = Path(self.tokenizer).resolve().name
        return flags


@dataclass(frozen=True)
class Recipe:
    """A config: a named set of options, and the form that its rows take."""

    name: str
    options: ShapeOptions = ShapeOptions()
    format: Format | None = None
    """None for flat columns."""
    bucketed: bool = False
    as_json: bool = False
    """JSON can hold any turn, where Parquet needs one type for all."""

    @property
    def chat(self) -> bool:
        return self.format is not None

    @property
    def is_for_training(self) -> bool:
        """raw gives rows back as they came."""
        return not self.is_raw

    @property
    def is_raw(self) -> bool:
        return not (self.options.given or self.chat or self.bucketed)

    @property
    def holds_out(self) -> bool:
        return bool(self.options.stratify or self.options.test_share)

    @property
    def needs_clusters(self) -> bool:
        return self.holds_out or bool(self.options.drop_near)

    @property
    def clips(self) -> bool:
        return self.options.has_budget and self.options.overlong != "drop"

    @property
    def translates(self) -> bool:
        return self.options.tag_map is not None

    def with_options(self, options: ShapeOptions) -> "Recipe":
        """Refuses options that contradict each other, or that would silently do nothing."""
        own = self.options
        require(
            own.tags is None or options.tags in (None, own.tags),
            f"{self.name} contradicts --tags {options.tags}.",
        )
        if options.counts_tokens:
            own = replace(own, max_answer_chars=None)
        recipe = replace(self, options=replace(own, **options.given))
        merged = recipe.options
        for holds, message in (
            (merged.tokenizer or not merged.counts_tokens, "A token budget needs --tokenizer."),
            (merged.counts_tokens or not merged.tokenizer, "--tokenizer needs a token budget."),
            (merged.has_budget or not merged.overlong, "--overlong needs a length budget."),
            (merged.stratify or not merged.upsample, "--upsample needs --stratify."),
            (
                merged.tag_map is not None or merged.tags != "translate",
                "--tags translate needs --tag-map.",
            ),
            (
                merged.tag_map is None or merged.tags in (None, "translate"),
                f"--tag-map contradicts tags = {merged.tags}.",
            ),
            (
                not merged.system_turn or merged.tags != "mask",
                "--system-turn shows the subject, which is masked.",
            ),
            (self.chat or not merged.system_turn, "--system-turn applies to sft and to export."),
            (
                merged.domain_map is not None
                or not (merged.domains or merged.stratify == "domain"),
                "Choosing or stratifying domains needs --domain-map. `glan domains` writes one.",
            ),
            (
                not merged.bucket_edges or self.bucketed or (recipe.clips and not self.chat),
                "--bucket-edges applies to answer-bucketed and to clipped configs.",
            ),
            (
                not (self.bucketed and recipe.holds_out),
                "Its splits are buckets, so it has no test split.",
            ),
        ):
            require(holds, f"{self.name}: {message}")
        return recipe

    def fitting(self, options: ShapeOptions) -> ShapeOptions:
        """Of options given to every config at once, those that keep this one what its name says."""
        own = self.options
        concerns = {
            (*_BUDGETS, "tokenizer", "overlong"): own.has_budget,
            ("bucket_edges",): self.bucketed or (self.clips and options.overlong != "drop"),
            ("stratify", "upsample"): own.stratify,
            ("test_share",): self.holds_out,
            ("tags", "tag_map"): not own.tags,
            ("system_turn",): self.chat,
        }
        unfit = {name: None for names, fits in concerns.items() if not fits for name in names}
        return ShapeOptions() if self.is_raw else ShapeOptions(**options.given | unfit)
