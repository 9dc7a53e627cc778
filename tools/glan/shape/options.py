"""The builder's options. One that is left unset takes the config's own value."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from glan.errors import require
from glan.flags import flag

Format = Literal["messages", "prompt-completion", "alpaca", "sharegpt"]
BUCKETS = ("short", "medium", "long", "extreme")
BUCKET_EDGES = (512, 2048, 8192)
TEST_SHARE = 0.02

_BUDGETS = ("max_answer_chars", "max_answer_tokens", "max_example_tokens")
_CHOICES = {
    "overlong": ("clip", "drop"),
    "stratify": ("level", "domain"),
    "tags": ("keep", "mask", "translate"),
}


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    max_answer_chars: int | None = None
    """The longest answer, in characters."""
    max_answer_tokens: int | None = None
    """The longest answer, in the tokenizer's tokens."""
    max_example_tokens: int | None = None
    """The longest example under the tokenizer's chat template. Give a trainer the same number."""
    tokenizer: str | None = None
    """A Hub id or a folder."""
    overlong: Literal["clip", "drop"] | None = None
    """What happens to a row over a budget."""
    bucket_edges: Sequence[int] | None = None
    """The longest short, medium and long answer, in characters."""
    drop_loops: bool | None = None
    """Drop answers that repeat themselves."""
    drop_refusals: bool | None = None
    """Drop answers that refuse."""
    drop_unfinished: bool | None = None
    """Drop answers that stop mid-sentence."""
    drop_leaks: bool | None = None
    """Drop rows that the audit flagged."""
    drop_repeats: bool | None = None
    """Keep one row of each cluster of duplicate questions."""
    levels: Sequence[int] | None = None
    """The levels to keep."""
    domains: Sequence[str] | None = None
    """The domains to keep."""
    domain_map: Path | None = None
    """A map from `glan domains`. Adds the domain column."""
    stratify: Literal["level", "domain"] | None = None
    """Give each level or domain equal rows, in a train and a test split."""
    upsample: bool | None = None
    """Equalise train by repeating rows, not by dropping them."""
    test_share: float | None = None
    """The share of rows to hold out."""
    tags: Literal["keep", "mask", "translate"] | None = None
    """What happens to subject and subtopics."""
    tag_map: Path | None = None
    """A glossary with the columns tag and translation."""
    system_turn: bool | None = None
    """Put the subject and level in a system turn."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            require(
                getattr(self, name) in (None, *choices),
                f"{flag(name)} must be {' or '.join(choices)}.",
            )
        for name in _BUDGETS:
            value = getattr(self, name)
            require(
                value is None or (isinstance(value, int) and value > 0),
                f"{flag(name)} must be 1 or more.",
            )
        for name, kind in (("levels", int), ("bucket_edges", int), ("domains", str)):
            if (value := getattr(self, name)) is not None:
                values = (value,) if isinstance(value, int | str) else tuple(value)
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
        return {
            f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) is not None
        }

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
    chat: bool = False
    bucketed: bool = False

    @property
    def is_raw(self) -> bool:
        return not (self.options.given or self.chat or self.bucketed)

    @property
    def holds_out(self) -> bool:
        return bool(self.options.stratify or self.options.test_share)

    @property
    def needs_clusters(self) -> bool:
        return self.holds_out or bool(self.options.drop_repeats)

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
            (merged.tag_map or merged.tags != "translate", "--tags translate needs --tag-map."),
            (
                not merged.tag_map or merged.tags in (None, "translate"),
                f"--tag-map contradicts tags = {merged.tags}.",
            ),
            (
                not merged.system_turn or merged.tags != "mask",
                "--system-turn shows the subject, which is masked.",
            ),
            (self.chat or not merged.system_turn, "--system-turn applies to sft and to export."),
            (
                merged.domain_map or not (merged.domains or merged.stratify == "domain"),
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
        return ShapeOptions() if self.is_raw else replace(options, **unfit)
