"""contamination.json."""

from typing import Any, ClassVar

from glan.manifest.common import Histogram, Manifest, Method, Model, Protocol

MATCHES = "matches.parquet"
ITEMS = "items.parquet"
DECISIONS = "decisions.parquet"
FLAGGED_ITEMS = "flagged-items.csv"


class Line(Model):
    line: float
    items: int
    rate: float


class Scores(Model):
    """The paper's table row: each item's best score, summarised."""

    median: float
    mean: float
    max: float
    at_least: list[Line]
    flagged_items: int
    histogram: Histogram


class Subject(Model):
    items: int
    unjudgeable_items: int
    flagged_items: int = 0
    max: dict[str, float]


class Reading(Model):
    """How a benchmark's files became items."""

    columns: dict[str, list[str]]
    """For each of stem, passage, options, answer and solution."""
    unused_columns: list[str]
    """Other columns that hold text."""
    subsets: int
    files: int
    files_not_read: list[str]
    """Those of other splits and configs."""


class Recall(Model):
    planted: int
    flagged: int


class Siblings(Model):
    """The lexical verdict on a sample of a benchmark's odd items, against its even ones."""

    rows: int
    """Odd items that repeat no even one."""
    flagged: int
    """Those that were flagged all the same. Any question that was reused in other words is one."""
    repeats: int
    """Odd items that were flagged and left out, for having an even one's text or right answer."""


class BenchmarkResult(Model):
    name: str
    origin: str
    """A Hub id, or the name of a local file or folder."""
    revision: str | None
    argument: str
    """The value of --benchmark that loads it again."""
    flags: dict[str, Any]
    """The other flags that it was audited with."""
    reading: Reading | None
    """None for a result from format 1, which read only questions and answers."""
    fingerprint: str
    items: int
    items_audited: int
    unjudgeable_items: int
    """Items so short that even their exact copy would not be flagged. They are not clean."""
    flagged_items: int = 0
    flagged_rows: int = 0
    review_pairs: int = 0
    passage_only_items: int
    """Items whose passage alone was found. They go to review, unflagged."""
    layers: dict[str, Scores]
    subjects: dict[str, Subject]
    recall: dict[str, Recall]
    siblings: Siblings | None = None
    """None without the overlap layer, or for a result from before 0.3.0."""


class Coverage(Model):
    rows: int
    share: float
    fields: list[str]
    """The paths of the fields that were compared."""
    miss_one: float
    """The chance that the rows left out hide a single leaked row."""
    miss_ten: float


class EncoderReport(Model):
    name: str
    revision: str | None
    prefixes: tuple[str, str]
    """For items, then for corpus text."""
    unrelated_median: float
    """The cosine of unrelated model-written items, in Korean and English."""
    unrelated_p99: float
    truncated_texts: int


class SemanticReport(Model):
    encoders: list[EncoderReport]
    budget: int | None
    """None without --budget, when every candidate that might be flagged is encoded."""
    passages: int
    """Sentences that the screen read."""
    passages_encoded: int
    candidates_unread: int = 0
    """Those that might have been flagged, and that --budget did not reach."""
    tokens: int
    item_languages: dict[str, int] = {}
    """Items by ISO code."""
    passage_languages: dict[str, int] = {}
    recall: dict[str, Recall] = {}
    """This layer's own, on model-written rewordings that were planted into the corpus's rows."""

    @property
    def misses_translations(self) -> bool:
        found = self.recall.get("translated")
        return found is not None and 3 * found.flagged < found.planted


class SourceResult(Model):
    name: str
    rows: int
    flagged_rows: int
    by_benchmark: dict[str, int]
    """Flagged rows, for each benchmark that has any."""


class DecisionCounts(Model):
    """Pairs of an item and a row."""

    overruled: int = 0
    """Flagged by a layer, and decided clean."""
    added: int = 0
    """Flagged by no layer, and decided a leak."""
    agreed: int = 0
    lapsed: int = 0
    """Decisions whose item or row has changed or gone."""


class AuditMethod(Method):
    protocol: Protocol
    layers: list[str]
    parameters: dict[str, float]
    """The lexical verdict's thresholds."""
    parameters_digest: str | None = None
    coverage: Coverage
    semantic: SemanticReport | None

    def is_like(self, other: "AuditMethod") -> bool:
        """Whether both judge a pair by the same rules."""
        same_code = self.versions.get("glan-qna-kr") == other.versions.get("glan-qna-kr")
        return same_code and (self.protocol, self.parameters) == (other.protocol, other.parameters)


class Contamination(Manifest):
    file: ClassVar[str] = "contamination.json"
    method: AuditMethod
    benchmarks: list[BenchmarkResult]
    flagged_items: int
    flagged_rows: int
    flagged_pairs: int
    review_pairs: int
    """Doubtful, and not yet decided. They remove no row."""
    sources: list[SourceResult]
    """For each file."""
    decisions: DecisionCounts
    recall: dict[str, Recall]
    """Leaks of each form, planted in memory into this corpus's rows. Any item may be drawn."""
    tables: dict[str, str]

    @property
    def unjudgeable_items(self) -> int:
        return sum(benchmark.unjudgeable_items for benchmark in self.benchmarks)
