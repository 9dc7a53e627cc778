"""What a run of the generator reports."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Generated:
    out: Path
    """The rows' file."""
    wanted: int
    rows: int
    requests: dict[str, int]
    """By stage: those that this run sent, or after a dry run those that remain."""
    left_out: dict[str, int] = field(default_factory=dict)
    """Replies by what was wrong with them."""
    tokens: dict[str, int] = field(default_factory=dict)
    dry_run: bool = False

    @property
    def failure(self) -> str | None:
        if self.dry_run or self.rows >= self.wanted:
            return None
        return (
            f"The run ended {self.wanted - self.rows:,} short of --rows {self.wanted}: too many "
            "replies were left out, or the syllabi ran out of concepts."
        )
