"""glan domains"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from glan.commands.common import OnCorpus, taking
from glan.errors import require
from glan.options import Place

if TYPE_CHECKING:
    from glan.manifest.common import SourceInfo


@dataclass(frozen=True, kw_only=True)
class Domains(OnCorpus):
    """Write an editable map from subjects to broad fields."""

    out: Annotated[Place, "A .csv file."]


@dataclass(frozen=True)
class DomainsResult:
    out: Path
    domains: dict[str, str]
    unsure: list[str]
    source: "SourceInfo"


@taking(Domains)
def domains(options: Domains) -> DomainsResult:
    from glan.corpus.sweep import sweep
    from glan.domains.mapping import SubjectScan, map_csv
    from glan.release.export import output_file

    path = Path(options.out).expanduser()
    require(path.suffix.lower() == ".csv", "--out must end in .csv.")
    corpus = options.open_corpus()
    scan = SubjectScan()
    with output_file(path, corpus) as draft:
        source = sweep(corpus, [scan], "Reading subjects").info
        require(
            "subject" in source.roles,
            f"{source.name} has no subject column, so there is nothing to map.",
        )
        guesses = scan.guesses()
        draft.write_bytes(map_csv(guesses, scan.rows))
    return DomainsResult(
        out=path,
        domains={subject: guess.domain for subject, guess in guesses.items()},
        unsure=[subject for subject, guess in guesses.items() if guess.unsure],
        source=source,
    )
