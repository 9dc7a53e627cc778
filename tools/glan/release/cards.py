"""A release's cards, plots and facts as files."""

from glan.card.facts import FACTS
from glan.card.readme import Readme
from glan.card.rendering import CARDS, Card
from glan.manifest.build import Build
from glan.manifest.common import SourceInfo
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
    release.remove("assets/", but=[plot.path for plot in card.plots.values()])
    return stale


def store_facts(release: Release, data: bytes | None) -> None:
    """The release keeps a copy, so that `glan card --check` and `glan push` need no flag."""
    if data is not None:
        release.write(FACTS, data)


def follow_manifests(release: Release, source: SourceInfo, is_wanted: bool) -> None:
    """A folder's card stays true to its manifests. It describes the rows that the configs hold."""
    if is_wanted or _has_our_card(release):
        build = release.manifests.read_if_sound(Build)
        if write_cards(release, only=build.source if build else source) and not is_wanted:
            release.notify("The card was rendered again, to follow the manifests.")


def _has_our_card(release: Release) -> bool:
    path = release.find(CARDS["en"])
    return path is not None and b"<!-- glan:begin" in path.read_bytes()


def has_licence(release: Release) -> bool:
    name = CARDS["en"]
    return bool(Readme.parse(name, release.manifests.text(name)).keys().get("license"))
