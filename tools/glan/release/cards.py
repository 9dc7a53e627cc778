"""A release's cards, plots and facts as files."""

from glan.card.facts import FACTS
from glan.card.rendering import Card
from glan.manifest.common import SourceInfo
from glan.manifest.io import KINDS
from glan.release.folder import Release


def stale_files(release: Release, card: Card) -> list[str]:
    """Those that differ from what the manifests give."""
    cards = [name for name, text in card.files.items() if release.manifests.text(name) != text]
    return cards + [plot.path for plot in card.plots.values() if not release.is_intact(plot.path)]


def write_cards(release: Release, only: SourceInfo | None = None) -> list[str]:
    """Returns the files that were stale."""
    card = Card.of(release.manifests, only)
    stale = stale_files(release, card)
    for name, text in card.files.items():
        release.write(name, text.encode())
    for plot in card.plots.values():
        if plot.path in stale:
            release.write(plot.path, plot.png())
    release.remove_others("assets/", [plot.path for plot in card.plots.values()])
    return stale


def store_facts(release: Release, data: bytes | None) -> None:
    """The release keeps a copy, so that `glan card --check` and `glan push` need no flag."""
    if data is not None:
        release.write(FACTS, data)


def drop_facts_of_another(release: Release, source: SourceInfo) -> None:
    """A corpus of another name and other rows must not inherit the last one's author or licence."""
    earlier = next(filter(None, map(release.manifests.read_if_sound, KINDS)), None)
    if earlier and earlier.source.name != source.name and not earlier.source.has_rows_of(source):
        release.remove_others(FACTS, [])
