"""contamination.json."""

from typing import ClassVar, Literal

from glan.manifest.common import Histogram, Manifest, Method, Model, Protocol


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
    flagged_items: int
    max: dict[str, float]


class BenchmarkResult(Model):
    name: str
    origin: str
    """A Hub id, or the name of a local file or folder."""
    revision: str | None
    argument: str
    """The value of --benchmark that loads it again."""
    fingerprint: str
    items: int
    items_audited: int
    unjudgeable_items: int
    """Items with too little distinctive text for the layers that ran. They are not clean."""
    flagged_items: int
    flagged_rows: int
    passage_only_items: int
    """Items whose passage alone was found. They go to review, unflagged."""
    layers: dict[str, Scores]
    subjects: dict[str, Subject]


class Coverage(Model):
    rows: int
    share: float
    fields: list[str]
    miss_one: float
    """The chance that the rows left out hide a single leaked row."""
    miss_ten: float


class EncoderReport(Model):
    name: str
    revision: str | None
    prefixes: tuple[str, str]
    """For items, then for corpus text."""
    unrelated_median: float
    unrelated_p99: float
    identical_median: float
    identical_min: float
    line: float
    line_source: Literal["published", "calibrated"]
    truncated_texts: int


class SemanticReport(Model):
    encoders: list[EncoderReport]
    budget: int | None
    """None when everything was encoded."""
    passages: int
    passages_encoded: int
    tokens: int
    screen_cutoff: float
    """Passages with a lower priority in the screen were not encoded, and may hide a paraphrase."""


class Recall(Model):
    planted: int
    flagged: int


class AuditMethod(Method):
    protocol: Protocol
    layers: list[str]
    columns: dict[str, str]
    """Column names that the user gave for benchmark files."""
    parameters: dict[str, float]
    coverage: Coverage
    semantic: SemanticReport | None


class Contamination(Manifest):
    file: ClassVar[str] = "contamination.json"
    method: AuditMethod
    benchmarks: list[BenchmarkResult]
    flagged_items: int
    flagged_rows: int
    recall: dict[str, Recall]
    """Leaks of each kind, planted in memory into this corpus's rows."""
    tables: dict[str, str]
