"""Which rows and columns of a source to read."""

from dataclasses import dataclass

PUBLISHED = "daekeun-ml/GLAN-qna-kr-300k"


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    source_config: str | None = None
    """The config of a folder or repo to read, in place of its default one."""
    source_split: str | None = None
    """One split to read, in place of all."""
    revision: str | None = None
    """A branch, tag or commit of a Hub source."""
    question_column: str | None = None
    """The column that holds questions, if it has no usual name."""
    answer_column: str | None = None
    """The column that holds answers, if it has no usual name."""
