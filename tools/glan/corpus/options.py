"""Which rows and columns of a source to read."""

import codecs
from dataclasses import dataclass
from typing import Annotated, Literal

from glan.errors import GlanError, require
from glan.options import Options

PUBLISHED = "daekeun-ml/GLAN-qna-kr-300k"


@dataclass(frozen=True, kw_only=True)
class SourceOptions(Options):
    """Source"""

    source_config: Annotated[str | None, "The config to read, in place of the default one."] = None
    source_split: Annotated[str | None, "One split to read, and to treat as train."] = None
    revision: Annotated[str | None, "A branch, tag or commit of a Hub source."] = None
    question_column: Annotated[str | None, "The column of questions, if its name is unusual."] = (
        None
    )
    answer_column: Annotated[str | None, "The column of answers, if its name is unusual."] = None
    encoding: Annotated[str | None, "The encoding of text files that are not Unicode."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            codecs.lookup(self.encoding or "utf-8")
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise GlanError(f"--encoding {self.encoding} is unknown. Try cp949.") from None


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
