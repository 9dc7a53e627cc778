"""glan clean"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from glan.commands.audit import Audit, AuditResult
from glan.commands.common import taking
from glan.errors import require
from glan.shape.options import DropOptions

if TYPE_CHECKING:
    from glan.manifest.build import Example


@dataclass(frozen=True, kw_only=True)
class Clean(Audit, DropOptions):
    """Audit, and write each of the sources' files again without its flagged rows."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.protocol == "full", "clean reads every row, so it takes no --protocol paper.")


@dataclass(frozen=True)
class CleanResult:
    out: Path
    files: list[Path]
    """The cleaned files. Rows in memory have none."""
    kept: list[int] = field(repr=False)
    """The kept rows' positions, for `Dataset.select` or `DataFrame.iloc`."""
    removed: dict[str, int]
    """Rows by the rule that removed them."""
    examples: "dict[str, list[Example]]"
    audit: AuditResult

    @property
    def failure(self) -> str | None:
        return self.audit.failure


@taking(Clean)
def clean(options: Clean) -> CleanResult:
    from glan.release.audits import AuditStep
    from glan.release.clean import CleanStep
    from glan.release.update import updating

    corpus = options.open_corpus()
    with updating(options.out, corpus, options.replace) as folder:
        cleaning = CleanStep(folder.release, corpus, options)
        auditing = AuditStep(folder.release, corpus, options, options, for_cleaning=True)
        folder.run(auditing, cleaning)
    root, (manifest, kept, examples) = folder.release.root, cleaning.result
    return CleanResult(
        out=root,
        files=[root / name for name in manifest.files],
        kept=kept.tolist(),
        removed=manifest.removed,
        examples=examples,
        audit=AuditResult.of(auditing, options.fail_on_leak),
    )
