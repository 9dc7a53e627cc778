"""The cards, from the manifests and never from the corpus. Templates hold the wording."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from glan.audit.options import LAYERS
from glan.card.facts import FACTS, Facts, Prose, facts_of
from glan.card.header import ConfigFiles
from glan.card.markdown import Markdown, code, escaped
from glan.card.plots import Plot, plots
from glan.card.published import beside_published
from glan.card.readme import Readme
from glan.card.reproduce import reproducing_commands
from glan.corpus.roles import FIVE
from glan.errors import GlanError, first_line, require
from glan.manifest.build import REMOVED, Build, Config
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.evidence import evidence_digest
from glan.manifest.io import Manifests
from glan.manifest.stats import Stats
from glan.options import listed
from glan.shape.options import BUCKET_EDGES

CARDS = {"en": "README.md", "ko": "README.ko.md"}
_LANGUAGE_SHARE = 0.1
"""Of questions and answers. Less is quotation and code, and no language of the corpus."""
_OWNERS_HEADINGS = {
    "schema": r"schema|structure|fields|columns|format|구조|스키마|형식|필드",
    "making": r"creation|made|generat|method|collection|생성|제작|수집",
    "intended_use": r"\buses?\b|intended|purpose|용도|목적",
    "limitations": r"limitation|bias|caveat|disclaimer|한계|제한|주의",
    "licence": r"licen[cs]|terms|라이선스|라이센스",
    "citations": r"citation|cite|reference|인용|참고",
}
LOCAL_NAME = "release"
"""What the snippets load until a push names the repo."""
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


@dataclass(frozen=True)
class Card:
    manifests: Manifests
    source: SourceInfo
    stats: Stats | None
    duplicates: Duplicates | None
    audit: Contamination | None
    build: Build | None

    @classmethod
    def of(cls, manifests: Manifests, only: SourceInfo | None = None) -> "Card":
        """Refuses manifests that disagree. With `only`, those of other sources count as not run."""
        read = manifests.read if only is None else lambda kind: manifests.of(kind, only)
        found = (read(Stats), read(Duplicates), read(Contamination), read(Build))
        sources = {manifest.file: manifest.source for manifest in found if manifest}
        require(
            sources,
            f"{manifests.label} has no manifests. Run `glan refresh --out {manifests.label}`.",
        )
        require(
            all(one.has_rows_of(other) for one in sources.values() for other in sources.values()),
            f"The manifests in {manifests.label} come from different sources: "
            + "; ".join(
                f"{file} from {s.name} ({s.fingerprint[:8]})" for file, s in sources.items()
            )
            + ". Run `glan refresh`.",
        )
        card = cls(manifests, only or next(iter(sources.values())), *found)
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
        return facts_of(self.manifests, self.source)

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
        spoken = self.stats.languages if self.stats else {}
        common = [name for name in spoken if spoken[name] >= _LANGUAGE_SHARE * sum(spoken.values())]
        keys = {
            "pretty_name": facts.title,
            "license": facts.license,
            "language": [name for name in common if name != "other"],
            "language_creators": ["machine-generated"] if facts.synthetic else None,
            "task_categories": ["text-generation", "question-answering"],
            "size_categories": [_SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]],
            "tags": ["synthetic"] if facts.synthetic else None,
        }
        return {key: value for key, value in keys.items() if value}

    def body(self, language: str, owners: str, repo: str = LOCAL_NAME) -> str:
        """`owners` is the text that will stand around it."""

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
                    jinja2.FileSystemLoader(Path(self.manifests.label, "templates")),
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
            "code": code,
            "literal": lambda text: Markdown(json.dumps(text)),
            "number": lambda value, digits=0: Markdown(f"{value:,.{digits}f}"),
            "percent": _percent,
        }
        try:
            text = templates.get_template(f"card.{language}.md.jinja").render(
                self._context(repo), said=_already_said(owners)
            )
        except jinja2.TemplateError as error:
            raise GlanError(
                f"A template in {self.manifests.label}/templates failed: {first_line(error)}."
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
            "licences": listed(self.facts.license),
            "outdated": self.outdated,
            "bucket_edges": BUCKET_EDGES,
            "audited_items": sum(result.items_audited for result in benchmarks),
            "all_items": sum(result.items for result in benchmarks),
            "lacking": {
                layer: [result.name for result in benchmarks if layer not in result.layers]
                for layer in LAYERS
            },
            "reads_every_field": all(b.reading and "overlap" in b.layers for b in benchmarks),
            "other_columns": [name for name in self.source.columns if name not in FIVE],
            "has_removed": bool(self.manifests.find(REMOVED)),
            "plots": {name: Markdown(plot.path) for name, plot in self.plots.items()},
            "published": beside_published(self.stats, self.duplicates, self.audit),
            "commands": reproducing_commands(
                self.source,
                self.stats,
                self.duplicates,
                self.audit,
                self.build,
                bool(self.manifests.find(FACTS)),
            ),
        }

    @cached_property
    def files(self) -> dict[str, str]:
        """Each card's whole text: the one function that makes a release's README."""
        english, korean = (
            Readme.parse(f"{self.manifests.label}/{name}", self.manifests.text(name))
            for name in CARDS.values()
        )
        body = self.body("en", english.before + english.after)
        return {
            CARDS["en"]: english.merged(body, self.header(), self.config_files()).text,
            CARDS["ko"]: korean.merged(self.body("ko", korean.before + korean.after)).text,
        }


def _already_said(owners: str) -> set[str]:
    """The parts of our card that the owner's text has, going by its headings."""
    prose = re.sub(r"^(```|~~~).*?^\1", "", owners, flags=re.M | re.S)
    headings = "\n".join(re.findall(r"^#+ .*|^.+\n[=-]{3,}$", prose, re.M))
    said = {part for part, words in _OWNERS_HEADINGS.items() if re.search(words, headings, re.I)}
    return said | ({"title"} if re.search(r"^# |^===|<h1", prose, re.M) else set())


def _percent(share: float) -> Markdown:
    """Never rounds to 0% or 100% what is not."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return Markdown("&lt;0.1%" if share < 0.5 else "&gt;99.9%")
    return Markdown(f"{share:.1%}".replace(".0%", "%"))
