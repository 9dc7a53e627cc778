"""stats.json."""

from typing import ClassVar

from glan.manifest.common import Histogram, Manifest, Method, Model, Protocol


class Spread(Model):
    """Percentiles are interpolated linearly."""

    min: int | float
    p1: float
    p5: float
    p25: float
    median: float
    mean: float
    p75: float
    p90: float
    p95: float
    p99: float
    max: int | float
    histogram: Histogram


class Label(Model):
    label: str
    rows: int


class Labels(Model):
    distinct: int
    top: list[Label]
    """The 20 commonest."""
    top20_share: float
    """Their share of all labels given."""


class LanguageMix(Model):
    """Texts by the script of their letters."""

    hangul: int
    """At least 80% Hangul."""
    english: int
    """At least 80% Latin."""
    mixed: int
    other: int
    """Mostly in another script, or without letters."""


class AnswerFaults(Model):
    loops: int
    refusals: int
    unfinished: int
    empty: int = 0
    """Rows without a question or an answer. Lengths and languages leave them out."""


class StatsMethod(Method):
    protocol: Protocol
    length_rows: int
    """How many rows, from the first, the lengths and the ratio cover."""
    language_rows: int
    domain_map: str | None
    """A digest of the map."""


class Stats(Manifest):
    file: ClassVar[str] = "stats.json"
    method: StatsMethod
    rows: int
    lengths: dict[str, Spread]
    """In characters, after NFC."""
    questions_within_1206: float
    """The share of questions up to the length that the paper quotes."""
    answer_question_ratio: Spread
    levels: dict[int, int]
    subjects: Labels
    subtopics: Labels
    domains: dict[str, float]
    """Share of rows."""
    language: dict[str, LanguageMix]
    languages: dict[str, int] = {}
    """Questions and answers by ISO code, for Korean, English, Japanese and Chinese."""
    answers: AnswerFaults
    sample: dict[str, str | int | None]
    """The first row, with long text cut short."""
