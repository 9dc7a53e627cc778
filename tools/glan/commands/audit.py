"""glan audit"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from glan.audit.options import AuditOptions
from glan.commands.common import FailOnLeak, IntoFolder, taking
from glan.corpus.options import Sampling

if TYPE_CHECKING:
    import pyarrow as pa

    from glan.audit.results.decisions import Decision
    from glan.corpus.mixture import Corpus
    from glan.manifest.contamination import Contamination
    from glan.release.audits import AuditStep


@dataclass(frozen=True, kw_only=True)
class Audit(IntoFolder, AuditOptions, Sampling):
    """Look for benchmark items in every field of every row."""

    fail_on_leak: FailOnLeak = False

    def open_corpus(self) -> "Corpus":
        corpus = super().open_corpus()
        if self.fail_on_leak:
            corpus.require_no_undeclared_rows()
        return corpus


@dataclass(frozen=True)
class AuditResult:
    manifest: "Contamination"
    matches: "pa.Table" = field(repr=False)
    """The lines of matches.parquet."""
    review_page: Path
    failure: str | None
    """Why `fail_on_leak` failed, if it was asked for and did."""
    kept: list[str]
    """Benchmarks whose results are from an earlier audit of the same rows."""
    audited_again: list[str]
    """The folder's benchmarks that were not named, and were audited since the rows changed."""
    lapsed: dict[str, str]
    """Benchmarks whose earlier results are gone, each with the reason."""
    lapsed_decisions: "list[Decision]"
    unflagged: dict[str, int]
    """Pairs that the folder's last audit flagged and this one does not, by cause."""

    @classmethod
    def of(cls, step: "AuditStep", fail_on_leak: bool) -> "AuditResult":
        from glan.release.audit_files import REVIEW_PAGE

        return cls(
            review_page=step.release.root / REVIEW_PAGE,
            failure=_failure(step.result.manifest) if fail_on_leak else None,
            **vars(step.result),
        )


def _failure(found: "Contamination") -> str | None:
    if found.flagged_rows:
        return f"{found.flagged_rows:,} rows hold {found.flagged_items:,} benchmark items."
    if unchecked := [b.name for b in found.benchmarks if b.unjudgeable_items == b.items_audited]:
        return f"No item of {', '.join(unchecked)} could be judged, so none is shown absent."
    return None


@taking(Audit)
def audit(options: Audit) -> AuditResult:
    from glan.release.audits import AuditStep
    from glan.release.update import updating

    corpus = options.open_corpus()
    with updating(options.out, corpus, options.replace) as folder:
        step = AuditStep(folder.release, corpus, options, options)
        folder.run(step)
    return AuditResult.of(step, options.fail_on_leak)
