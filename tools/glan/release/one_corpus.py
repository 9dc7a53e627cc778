"""A folder belongs to one corpus.

A source is still the same if it has its name, or else its rows. So a corpus may be edited, be
renamed or gain a source. If it loses one, the folder holds results for another corpus.
"""

from collections.abc import Callable

from glan.card.facts import FACTS
from glan.corpus.mixture import Corpus
from glan.corpus.sweep import SourceRows, Swept
from glan.errors import require, some_of
from glan.manifest.build import REMOVED, Build
from glan.manifest.cleaned import CLEANED, Cleaned
from glan.manifest.common import Manifest, SourceInfo
from glan.manifest.contamination import DECISIONS, FLAGGED_ITEMS, ITEMS, MATCHES, Contamination
from glan.manifest.duplicates import CLUSTERS, PAIRS, Duplicates
from glan.manifest.io import KINDS
from glan.release.folder import Release
from glan.release.notes import Notes, SourceNotes, path_of, place_of
from glan.release.removed import BY_CLEAN, remove_lines
from glan.shape.configs import CONFIGS
from glan.tables.source import Source

_FILES_BESIDE: dict[type[Manifest], list[str]] = {
    Duplicates: [f"manifests/{PAIRS}", f"manifests/{CLUSTERS}"],
    Contamination: [*(f"manifests/{name}" for name in (MATCHES, ITEMS, FLAGGED_ITEMS)), "review/"],
    Build: ["data/"],
    Cleaned: [CLEANED],
}
"""Files and folders that go when their manifest does."""


def _known_from(earlier: list[SourceInfo]) -> dict[str, SourceNotes]:
    """What the manifests alone say of each source."""
    return {
        origin.name: SourceNotes(
            places={origin.name: None},
            fingerprint=info.fingerprint if len(info.origins) == 1 else "",
            sample=[],
        )
        for info in earlier
        for origin in info.origins
    }


def _has_name(source: Source, name: str) -> bool:
    """`train.jsonl` becomes `a/train.jsonl` when a second of that name joins it."""
    return source.name == name or source.name.endswith(f"/{name}")


class Claim:
    """The sources that a folder held results for when a command opened it."""

    def __init__(self, release: Release, corpus: Corpus, replace: bool) -> None:
        self._release = release
        self._corpus = corpus
        self._replace = replace
        manifests = filter(None, map(release.manifests.read_if_sound, KINDS))
        self._earlier = [manifest.source for manifest in manifests]
        # The notes are of the last command here, unless the manifests came from elsewhere since.
        if latest := [info for info in self._earlier if info.fingerprint == release.notes.corpus]:
            self._earlier = latest[:1]
            self._known = release.notes.sources
        else:
            self._known = _known_from(self._earlier)
        self._lost: set[str] = set()
        is_related = any(
            self._is_given_as(notes, source)
            for notes in self._known.values()
            for source in corpus.sources
        )
        if replace and self._known and not is_related:
            self._start_afresh()

    def _place(self, source: Source) -> str | None:
        return place_of(source.local_path, self._release.root) if source.local_path else None

    def _is_given_as(self, notes: SourceNotes, source: Source) -> bool:
        """By its name, unless the file that had this name still lies in another place."""
        return any(
            place in (None, self._place(source))
            or not path_of(place or "", self._release.root).exists()
            for name, place in notes.places.items()
            if _has_name(source, name)
        )

    def _is_the_same(self, notes: SourceNotes, source: Source, rows: SourceRows) -> bool:
        """Many files are called train.jsonl, so one in another place must also share some rows."""
        if self._is_given_as(notes, source) or rows.fingerprint == notes.fingerprint:
            return True
        is_namesake = any(_has_name(source, name) for name in notes.places)
        return is_namesake and not set(rows.sample).isdisjoint(notes.sample)

    def check(self, swept: Swept) -> None:
        """Refuses another corpus, unless it is to replace the folder's."""
        lost = set(self._known)
        sources = {}
        for source in self._corpus.sources:
            rows = swept.by_source[source.name]
            places: dict[str, str | None] = {}
            for name, notes in self._known.items():
                if self._is_the_same(notes, source, rows):
                    lost.discard(name)
                    places |= notes.places
            places[source.name] = self._place(source)
            sources[source.name] = SourceNotes(places=places, **rows._asdict())
        if not all(info.has_rows_of(swept.info) for info in self._earlier):
            self._lost = lost
        has_namesake = any(
            _has_name(source, name) for source in self._corpus.sources for name in lost
        )
        require(
            self._replace or not self._lost,
            f"{self._release.root} holds results for {'another ' if has_namesake else ''}"
            f"{some_of(sorted(lost), 5)}, which this command was not given. Give every source at "
            "once, choose another --out, or pass --replace to remove those results.",
        )
        self._release.notes.corpus = swept.info.fingerprint
        self._release.notes.sources = sources

    def remove_what_is_replaced(self) -> None:
        """The results that a command left, and that cover a source which the corpus has lost."""
        if self._lost:
            self._remove(lambda info: any(origin.name in self._lost for origin in info.origins))

    def _start_afresh(self) -> None:
        """Another corpus must not get the last one's author, licence or decisions."""
        self._remove(lambda info: True)
        self._release.remove(REMOVED)
        for name in (FACTS, f"manifests/{DECISIONS}"):
            self._release.set_aside(name, "belonged to the corpus that was replaced")
        self._release.notes = Notes()
        self._earlier = []
        self._known = {}

    def _remove(self, is_replaced: Callable[[SourceInfo], bool]) -> None:
        release = self._release
        for kind in KINDS:
            manifest = release.manifests.read_if_sound(kind)
            if manifest is None or not is_replaced(manifest.source):
                continue
            places = [f"manifests/{kind.file}", *_FILES_BESIDE.get(kind, [])]
            removed = [name for place in places for name in release.remove(place)]
            remove_lines(release, {Build: list(CONFIGS), Cleaned: [BY_CLEAN]}.get(kind, []))
            release.notify(f"Removed the results for {manifest.source.name}: {some_of(removed)}.")
