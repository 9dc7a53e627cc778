"""A refresh from a repo starts from what earlier pushes left there."""

from glan.card.facts import FACTS
from glan.corpus.mixture import Corpus
from glan.digests import sha256
from glan.files import RECORD, read_record
from glan.manifest.build import Build
from glan.manifest.io import KINDS, Manifests, manifest_files
from glan.release.folder import Release
from glan.tables.layout import Listing


def pushed_release(corpus: Corpus) -> Listing | None:
    """The source, if it is one repo that a release was pushed to."""
    listing = corpus.sources[0].listing if len(corpus.sources) == 1 else None
    return listing if listing and listing.commit and RECORD in listing.names else None


def pushed_build(corpus: Corpus) -> Build | None:
    repo = pushed_release(corpus)
    return Manifests(repo.label, repo.find).read_if_sound(Build) if repo else None


def inherit(release: Release, corpus: Corpus, rebuilt: list[str]) -> None:
    """A fresh folder gets the repo's manifests, and its configs other than the `rebuilt` ones.

    Any folder gets facts that were edited on the Hub.
    """
    repo = pushed_release(corpus)
    if repo is None:
        return

    record = read_record(repo.find(RECORD))
    facts = repo.find(FACTS)
    if facts and (not release.find(FACTS) or sha256(facts) != record.get(FACTS)):
        release.copy(FACTS, facts)
    if any(map(release.manifests.has, KINDS)):
        return
    for name in record:
        if name.startswith("manifests/") and name in repo.names and not release.find(name):
            release.copy(name, repo.fetch(name))
    if build := release.manifests.read_if_sound(Build):
        configs = {
            name: config
            for name, config in build.configs.items()
            if name not in rebuilt and not any(split.existing for split in config.splits.values())
        }
        build = build.model_copy(update={"configs": configs})
        for file in build.files():
            release.copy(file.path, repo.fetch(file.path))
        release.write_all(manifest_files(build))
