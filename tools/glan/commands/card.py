"""glan card"""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from glan.commands.common import Facts, Out, taking
from glan.runtime import Reporting


@dataclass(frozen=True)
class Card(Reporting):
    """Render the cards from the manifests."""

    dir: Out = "release"
    _: KW_ONLY
    check: Annotated[bool, "Write nothing, and exit with 1 if the card is stale."] = False
    facts: Facts = None


@dataclass(frozen=True)
class CardResult:
    out: Path
    stale: list[str]
    """Files that differed from what the manifests give."""
    checked: bool
    has_licence: bool

    @property
    def failure(self) -> str | None:
        if self.checked and self.stale:
            return f"Stale: {', '.join(self.stale)}. Run `glan card {self.out}`."
        return None


@taking(Card)
def card(options: Card) -> CardResult:
    from glan.card import rendering
    from glan.card.facts import FACTS, read_facts_file
    from glan.release.cards import has_licence, stale_files, store_facts, write_cards
    from glan.release.folder import changing, existing

    release = existing(Path(options.dir).expanduser())
    facts = read_facts_file(options.facts)
    if options.check:
        stale = stale_files(release, rendering.Card.of(release.manifests))
        if facts not in (None, (path := release.find(FACTS)) and path.read_bytes()):
            stale.insert(0, FACTS)
    else:
        with changing(release.root, reporting=options) as release:
            store_facts(release, facts)
            stale = write_cards(release)
    return CardResult(release.root, stale, options.check, has_licence(release))
