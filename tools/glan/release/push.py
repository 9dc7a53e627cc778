"""What a push will change. Planning writes nothing, and refuses whatever could lose something."""

import difflib
from dataclasses import dataclass, replace

from glan import hub
from glan.card.facts import FACTS, require_licence_ids
from glan.card.readme import Readme
from glan.card.rendering import CARDS, Card
from glan.digests import sha256
from glan.errors import require
from glan.files import RECORD, read_record, record_bytes
from glan.manifest.build import Build, Config
from glan.manifest.cleaned import Cleaned
from glan.manifest.common import Method, versions
from glan.manifest.contamination import DECISIONS
from glan.manifest.evidence import evidence_digest
from glan.manifest.io import Manifests, manifest_files
from glan.release.build import require_one_test_set
from glan.release.cards import stale_files
from glan.release.folder import Release
from glan.release.owner import owners_splits
from glan.runtime import Runtime
from glan.shape.configs import CONFIGS
from glan.tables.layout import Listing

_IRREPLACEABLE = (FACTS, f"manifests/{DECISIONS}")
"""No command can compute these again."""


@dataclass(frozen=True)
class PushPlan:
    remote: hub.Repo
    uploads: dict[str, hub.Content]
    deletions: list[str]
    unchanged: list[str]
    card_diff: str
    message: str
    readme: str
    has_licence: bool

    @property
    def is_empty(self) -> bool:
        return not (self.uploads or self.deletions)

    def sizes(self) -> dict[str, int]:
        return {
            name: len(c) if isinstance(c, bytes) else c.stat().st_size
            for name, c in self.uploads.items()
        }


def _require_sound(release: Release, card: Card, with_data: bool, runtime: Runtime) -> None:
    stale = stale_files(release, card)
    require(not stale, f"The card is stale ({', '.join(stale)}). Run `glan card {release.root}`.")
    for manifest in (card.duplicates, card.audit):
        if manifest:
            for table in manifest.tables:
                release.manifests.table(manifest, table)
    if with_data:
        require(
            card.build, f"{release.root} has no data. Run `glan build`, or push with --card-only."
        )
        files = card.build.files() if card.build else []
        digests = runtime.map(
            lambda file: (path := release.find(file.path)) and sha256(path), files
        )
        for file, digest in zip(files, digests, strict=True):
            require(
                digest == file.sha256,
                f"{release.root / file.path} does not match build.json. Run `glan build`.",
            )


def _build_in_repo(
    card: Card, remote: hub.Repo, listing: Listing, card_only: bool, runtime: Runtime
) -> Build:
    """The configs that the repo will hold: the release's, and the repo's own of the same rows."""

    def is_there(config: Config) -> bool:
        files = [file for split in config.splits.values() for file in split.files]
        return bool(files) and all(remote.digest(file.path) == file.sha256 for file in files)

    own = owners_splits(listing, card.source, runtime)
    pushed = Manifests(remote.name, listing.find).read_if_sound(Build)
    earlier = (
        pushed
        if pushed and pushed.source.roles_fingerprint == card.source.roles_fingerprint
        else None
    )
    require(
        own or earlier or not card_only,
        f"{remote.name} does not hold the rows that these figures describe. "
        "Push without --card-only.",
    )
    configs = {
        name: config for name, config in card.configs.items() if not card_only or is_there(config)
    }
    # One that drops leaks by an earlier audit may hold rows that are now flagged.
    current = (None, evidence_digest(card.audit, card.duplicates))
    kept = {
        name: config
        for name, config in (earlier.configs.items() if earlier else ())
        if name not in configs and config.evidence in current and is_there(config)
    }
    require_one_test_set(kept, {config.held_out for config in configs.values()})
    configs |= kept | ({"raw": Config(columns=card.source.columns, splits=own)} if own else {})
    require(configs, f"{remote.name} lacks the files of every config. Push without --card-only.")
    require(
        "raw" in configs or not (pushed and "raw" in pushed.configs),
        f"This push would remove raw, the only full copy of the rows in {remote.name}. "
        "Add it with `glan build --config raw`, or push to another repo.",
    )
    build = (
        card.build
        or earlier
        or Build(source=card.source, method=Method(seed=0, versions=versions()))
    )
    ordered = {name: configs[name] for name in CONFIGS if name in configs}
    return build.model_copy(update={"configs": ordered})


def _merged_cards(card: Card, theirs: Manifests) -> dict[str, Readme]:
    """The repo's own text stays outside our markers. The local card's goes inside them."""
    cards = {}
    for language, name in CARDS.items():
        local = Readme.parse(name, card.manifests.text(name))
        remote = Readme.parse(f"{name} in {theirs.label}", theirs.text(name))
        require(
            not remote.is_edited,
            f"{remote.label} was edited between glan's markers, and a push would undo that. "
            "On the Hub, move the edit outside them, and delete the markers and what they hold.",
        )
        owners = remote.before + remote.after
        before, after = (
            text * (text.strip() not in owners) for text in (local.before, local.after)
        )
        body = card.body(language, before + after + owners, theirs.label)
        body = f"{before}{body}{after}".rstrip("\n") + "\n"
        if language != "en":
            cards[name] = remote.merged(body)
            continue
        keys = {k: v for k, v in local.keys().items() if k not in ("configs", "dataset_info")}
        cards[name] = remote.merged(body, card.header() | keys, card.config_files())
    return cards


def plan_push(release: Release, repo: str, card_only: bool, runtime: Runtime) -> PushPlan:
    local = Card.of(release.manifests)
    _require_sound(release, local, not card_only, runtime)
    remote = hub.repo_to_write(repo)
    listing = Listing(repo, list(remote.files), remote.fetch, remote.commit)
    theirs, record = Manifests(repo, listing.find), read_record(listing.find(RECORD))
    build = _build_in_repo(local, remote, listing, card_only, runtime)
    # A release without facts of its own takes the repo's.
    with_facts = Manifests(
        local.manifests.label,
        lambda n: release.find(n) or (listing.find(n) if n == FACTS else None),
    )
    card = replace(local, build=build, manifests=with_facts)

    wanted: dict[str, hub.Content] = {
        name: release.root / name
        for name in release.files
        if name.startswith(("manifests/", "assets/")) and release.find(name)
    }
    wanted.pop(f"manifests/{Cleaned.file}", None)  # its files are not pushed
    wanted |= manifest_files(build)
    digests = {name: sha256(content) for name, content in wanted.items()}
    digests |= {file.path: file.sha256 for file in build.files()}
    changed = [name for name, digest in digests.items() if remote.digest(name) != digest]
    for name in (name for name in changed if name in remote.files):
        require(
            name in record,
            f"{repo} has its own {name}, which a push would replace. Move it, or push elsewhere.",
        )
        require(
            remote.digest(name) == record[name],
            f"{name} was edited in {repo}, and a push would undo that. Run `glan refresh {repo}` "
            "to take over edited facts; for any other file, remove it there first.",
        )
    # A file that was edited in the repo since is no longer ours to delete.
    leftover = {
        n: digest for n, digest in record.items() if n not in digests and remote.digest(n) == digest
    }
    kept = {n: digest for n, digest in leftover.items() if n in _IRREPLACEABLE}

    uploads = {name: wanted.get(name, release.root / name) for name in changed}
    cards, diff = _merged_cards(card, theirs), list[str]()
    for name, readme in cards.items():
        if (old := theirs.text(name)) != readme.text:
            uploads[name] = readme.text.encode()
            diff += difflib.unified_diff(
                old.splitlines(), readme.text.splitlines(), f"{repo}/{name}", name, lineterm=""
            )
    if record != digests | kept:
        uploads[RECORD] = record_bytes(digests | kept)
    licence = cards[CARDS["en"]].keys().get("license")
    require_licence_ids("The card's header", licence)
    return PushPlan(
        remote,
        uploads,
        sorted(leftover.keys() - kept.keys()),
        sorted(digests.keys() - uploads.keys()),
        "\n".join(diff),
        f"Update the {'card' if card_only else 'release'} of {card.source.rows:,} rows",
        cards[CARDS["en"]].text,
        bool(licence),
    )
