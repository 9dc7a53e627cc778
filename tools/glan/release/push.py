"""What a push will change. Planning writes nothing, and refuses whatever could lose something."""

import difflib
import re
from dataclasses import dataclass, replace

from glan.corpus.options import SourceOptions
from glan.corpus.reader import Corpus
from glan.errors import GlanError, require
from glan.files import sha256
from glan.manifest.build import DATA_PATH, Build, Config, Split
from glan.manifest.common import Method, versions
from glan.manifest.io import Manifests, manifest_files
from glan.release.card import Card
from glan.release.folder import CARDS, RECORD, Release, record_bytes
from glan.release.readme import ConfigFiles, Readme
from glan.release.remote import Content, Remote, content_digest
from glan.runtime import Runtime
from glan.tables.source import Source, listed_files


@dataclass(frozen=True)
class PushPlan:
    remote: Remote
    uploads: dict[str, Content]
    deletions: list[str]
    unchanged: list[str]
    card_diff: str
    message: str

    @property
    def is_empty(self) -> bool:
        return not (self.uploads or self.deletions)

    def sizes(self) -> dict[str, int]:
        return {
            name: len(c) if isinstance(c, bytes) else c.stat().st_size
            for name, c in self.uploads.items()
        }


def _require_sound(card: Card, with_data: bool, runtime: Runtime) -> None:
    release = card.release
    stale = card.stale()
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


def _own_data(remote: Remote, card: Card, runtime: Runtime) -> dict[str, Split] | None:
    """The splits that a bare `load_dataset` gives, if the repo's owner put them there.

    They stay, so the release must have been made from those very rows.
    """
    listing = remote.listing
    if not listing.configs:
        listing = replace(
            listing,
            names=[
                n
                for n in listing.names
                if n not in remote.record and not n.startswith("manifests/")
            ],
        )
    elif not listing.default_config:
        return None
    splits = listing.splits(None)
    names = [name for group in splits.values() for name in group]
    if all(re.match(DATA_PATH, name) for name in names):
        return None
    columns = {k: v for k, v in card.source.options.items() if k.endswith("_column")}
    parts = {
        split: Source(remote.repo, listed_files(listing, group)) for split, group in splits.items()
    }
    try:
        found = Corpus(
            Source(remote.repo, listed_files(listing, names)), SourceOptions(**columns), runtime
        ).info
    except GlanError as error:
        raise GlanError(
            f"{remote.repo} holds data that could not be compared with the release: {error}"
        ) from error
    require(
        found.fingerprint == card.source.fingerprint,
        f"The release was made from other rows ({card.source.name}, {card.source.rows:,}) "
        "than those in "
        f"{remote.repo} ({found.rows:,}). Run `glan refresh {remote.repo}`, or push to "
        "another repo.",
    )
    return {
        split: Split(
            rows=found.rows
            if len(parts) == 1
            else Corpus(part, SourceOptions(**columns), runtime).info.rows,
            files=[],
            existing=splits[split],
        )
        for split, part in parts.items()
    }


def _card_in_repo(card: Card, remote: Remote, card_only: bool, runtime: Runtime) -> Card:
    """The card with only the configs that the repo will hold, on the repo's own files."""
    configs, own = dict(card.configs), _own_data(remote, card, runtime)
    build = card.build
    if card_only:
        earlier = Manifests(remote.repo, remote.listing.find).of(Build, card.source)
        require(
            own or earlier,
            f"{remote.repo} does not hold the rows that these figures describe. Push "
            "without --card-only.",
        )

        def is_there(config: Config) -> bool:
            return all(
                remote.digest(file.path) == file.sha256
                for split in config.splits.values()
                for file in split.files
            )

        known = [*(earlier.configs.items() if earlier else ()), *configs.items()]
        configs, build = (
            {name: config for name, config in known if is_there(config)},
            build or earlier,
        )
    if own:
        configs = {"raw": Config(columns=card.source.columns, splits=own)} | {
            n: c for n, c in configs.items() if n != "raw"
        }
    require(configs, f"{remote.repo} lacks the files of every config. Push without --card-only.")
    blank = Build(source=card.source, method=Method(seed=0, versions=versions()))
    return replace(card, build=(build or blank).model_copy(update={"configs": configs}))


def _merged_cards(card: Card, remote: Remote, configs: ConfigFiles) -> dict[str, str]:
    """The repo's own text stays outside our markers. The local card's goes inside them."""
    cards = {}
    for language, name in CARDS.items():
        local = Readme.parse(name, card.release.text(name))
        theirs = Readme.parse(f"{name} in {remote.repo}", remote.text(name))
        before, after = (
            text * (text.strip() not in theirs.before + theirs.after)
            for text in (local.before, local.after)
        )
        body = f"{before}{card.body(language, remote.repo)}{after}".rstrip("\n") + "\n"
        if language != "en":
            cards[name] = theirs.merged(body)
            continue
        theirs.require_room_for({n: files for n, files in configs.items() if n != "default"})
        keys = {
            key: value
            for key, value in local.keys().items()
            if key not in ("configs", "dataset_info")
        }
        cards[name] = theirs.merged(body, keys, configs)
    return cards


def plan_push(release: Release, repo: str, card_only: bool, runtime: Runtime) -> PushPlan:
    local = Card.of(release)
    _require_sound(local, not card_only, runtime)
    remote = Remote.look_up(repo)
    card = _card_in_repo(local, remote, card_only, runtime)
    assert card.build
    wanted: dict[str, Content] = {
        name: release.root / name
        for name in release.files
        if name.startswith(("manifests/", "assets/")) and release.find(name)
    }
    wanted |= manifest_files(card.build)
    digests = {name: content_digest(content) for name, content in wanted.items()}
    digests |= {file.path: file.sha256 for file in card.build.files()}
    changed = [name for name, digest in digests.items() if remote.digest(name) != digest]
    for name in changed:
        require(
            name not in remote.files or name in remote.record,
            f"{repo} has its own {name}, which a push would replace. Move it, or push to "
            "another repo.",
        )
    # A file that was edited in the repo since is no longer ours to delete.
    leftover = {
        name: digest
        for name, digest in remote.record.items()
        if name not in digests and remote.digest(name) == digest
    }
    kept = {
        name: digest for name, digest in leftover.items() if card_only and name.startswith("data/")
    }
    uploads = {name: wanted.get(name, release.root / name) for name in changed}
    diff: list[str] = []
    for name, text in (
        _merged_cards(card, remote, card.config_files())
        | {RECORD: record_bytes(digests | kept).decode()}
    ).items():
        if (old := remote.text(name)) != text:
            uploads[name] = text.encode()
            if name != RECORD:
                diff += difflib.unified_diff(
                    old.splitlines(), text.splitlines(), f"{repo}/{name}", name, lineterm=""
                )
    return PushPlan(
        remote,
        uploads,
        sorted(leftover.keys() - kept.keys()),
        sorted(digests.keys() - uploads.keys()),
        "\n".join(diff),
        f"Update the {'card' if card_only else 'release'} of {card.source.rows:,} rows",
    )
