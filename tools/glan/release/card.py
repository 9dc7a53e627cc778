"""The cards, from the manifests and never from the corpus. Templates hold the wording."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from glan.errors import GlanError, first_line, require
from glan.manifest.build import Build, Config
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.evidence import evidence_digest
from glan.manifest.stats import Stats
from glan.release.facts import FACTS, Facts, Prose, facts_of
from glan.release.folder import CARDS, Release
from glan.release.markdown import Markdown, escaped
from glan.release.plots import Plot, plots
from glan.release.published import beside_published
from glan.release.readme import ConfigFiles, Readme
from glan.release.reproduce import reproducing_commands
from glan.shape.options import BUCKET_EDGES

LOCAL_NAME = "release"
"""What the snippets load until a push names the repo."""
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


@dataclass(frozen=True)
class Card:
    release: Release
    source: SourceInfo
    stats: Stats | None
    duplicates: Duplicates | None
    audit: Contamination | None
    build: Build | None

    @classmethod
    def of(cls, release: Release, only: SourceInfo | None = None) -> "Card":
        """Refuses manifests that disagree. With `only`, those of other sources count as not run."""
        read = (
            release.manifests.read
            if only is None
            else lambda kind: release.manifests.of(kind, only)
        )
        found = (read(Stats), read(Duplicates), read(Contamination), read(Build))
        sources = {manifest.file: manifest.source for manifest in found if manifest}
        require(
            sources, f"{release.root} has no manifests. Run `glan refresh --out {release.root}`."
        )
        require(
            len({source.fingerprint for source in sources.values()}) == 1,
            f"The manifests in {release.root} come from different sources: "
            + "; ".join(
                f"{file} from {s.name} ({s.fingerprint[:8]})" for file, s in sources.items()
            )
            + ". Run `glan refresh`.",
        )
        card = cls(release, only or next(iter(sources.values())), *found)
        require(
            only or not card.outdated,
            f"{' and '.join(card.outdated)} was built from an earlier audit or dedup, and may hold "
            "rows that are now flagged. Run `glan build` or `glan refresh`.",
        )
        return card

    @property
    def outdated(self) -> list[str]:
        current = (None, evidence_digest(self.audit, self.duplicates))
        return [name for name, config in self.configs.items() if config.evidence not in current]

    @property
    def configs(self) -> dict[str, Config]:
        return self.build.configs if self.build else {}

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.release, self.source)

    @cached_property
    def plots(self) -> dict[str, Plot]:
        return plots(self.stats, self.audit)

    def config_files(self) -> ConfigFiles:
        """`default` names the files of raw, or of the first config where raw was not built."""
        configs = {
            name: {split: part.paths() for split, part in config.splits.items()}
            for name, config in self.configs.items()
        }
        return {"default": next(iter(configs.values())), **configs} if configs else {}

    def header(self) -> dict[str, Any]:
        facts, rows = self.facts, self.source.rows
        mix = self.stats.language["question"] if self.stats else None
        keys = {
            "pretty_name": facts.title,
            "license": facts.license,
            "language": ["ko"]
            if not mix or mix.hangul + mix.mixed > mix.english + mix.other
            else None,
            "language_creators": ["machine-generated"] if facts.synthetic else None,
            "task_categories": ["text-generation", "question-answering"],
            "size_categories": [_SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]],
            "tags": ["synthetic"] if facts.synthetic else None,
        }
        return {key: value for key, value in keys.items() if value}

    def body(self, language: str, repo: str = LOCAL_NAME) -> str:
        def prose(text: Prose) -> Markdown:
            chosen = (
                text
                if isinstance(text, str)
                else text.get(language) or next(iter(text.values()), "")
            )
            return Markdown(chosen.strip().replace("<!-- glan:", "<!-- "))

        # A release may come from anyone, and its templates with it.
        templates = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader(
                [
                    jinja2.FileSystemLoader(self.release.root / "templates"),
                    jinja2.PackageLoader("glan_card", "."),
                    jinja2.PrefixLoader({"glan": jinja2.PackageLoader("glan_card", ".")}),
                ]
            ),
            finalize=escaped,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {
            "prose": prose,
            "markdown": Markdown,
            "literal": lambda text: Markdown(json.dumps(text)),
            "number": lambda value, digits=0: Markdown(f"{value:,.{digits}f}"),
            "percent": _percent,
        }
        try:
            text = templates.get_template(f"card.{language}.md.jinja").render(self._context(repo))
        except jinja2.TemplateError as error:
            raise GlanError(
                f"A template in {self.release.root / 'templates'} failed: {first_line(error)}."
            ) from error
        return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"

    def _context(self, repo: str) -> dict[str, Any]:
        benchmarks = self.audit.benchmarks if self.audit else []
        return {
            "repo": repo,
            "is_local": repo == LOCAL_NAME,
            "source": self.source,
            "facts": self.facts,
            "stats": self.stats,
            "duplicates": self.duplicates,
            "audit": self.audit,
            "build": self.build,
            "configs": self.configs,
            "outdated": self.outdated,
            "bucket_edges": BUCKET_EDGES,
            "audited_items": sum(result.items_audited for result in benchmarks),
            "all_items": sum(result.items for result in benchmarks),
            "unjudgeable_items": sum(result.unjudgeable_items for result in benchmarks),
            "plots": {name: Markdown(plot.path) for name, plot in self.plots.items()},
            "published": beside_published(self.stats, self.duplicates, self.audit),
            "commands": reproducing_commands(
                self.source,
                self.stats,
                self.duplicates,
                self.audit,
                self.build,
                bool(self.release.find(FACTS)),
            ),
        }

    @cached_property
    def files(self) -> dict[str, str]:
        """Each card's whole text: the one function that makes a release's README."""
        english, korean = (
            Readme.parse(str(self.release.root / n), self.release.text(n)) for n in CARDS.values()
        )
        english.require_room_for(self.config_files())
        return {
            CARDS["en"]: english.merged(self.body("en"), self.header(), self.config_files()),
            CARDS["ko"]: korean.merged(self.body("ko")),
        }

    def stale(self) -> list[str]:
        """The files that differ from what the manifests give."""
        release = self.release
        cards = [name for name, text in self.files.items() if release.text(name) != text]
        return cards + [
            plot.path for plot in self.plots.values() if not release.is_intact(plot.path)
        ]

    def write(self) -> None:
        for name, text in self.files.items():
            self.release.write(name, text.encode())
        for plot in self.plots.values():
            if not self.release.is_intact(plot.path):
                self.release.write(plot.path, plot.png())
        self.release.remove_others("assets/", [plot.path for plot in self.plots.values()])


def _percent(share: float) -> Markdown:
    """Never rounds to 0% or 100% what is not."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return Markdown("&lt;0.1%" if share < 0.5 else "&gt;99.9%")
    return Markdown(f"{share:.1%}".replace(".0%", "%"))
