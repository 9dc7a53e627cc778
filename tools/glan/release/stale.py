"""The one rule for what is stale.

Cleaned files, and configs that drop leaks, rest on the folder's flags. After every command, each
that rests on other flags is built again with the options that it had. Where that cannot be done,
it is withdrawn. The command says which. The card follows, in `cards.py`.
"""

from contextlib import suppress
from typing import Any

from glan.corpus.options import Sampling
from glan.corpus.sweep import Swept, sweep
from glan.errors import GlanError, require
from glan.manifest.build import Build, Config
from glan.manifest.cleaned import CLEANED, Cleaned
from glan.manifest.common import SourceInfo
from glan.manifest.evidence import Evidence
from glan.release.build import BuildStep, write_build
from glan.release.clean import CleanStep, withdraw_cleaned
from glan.release.folder import Release
from glan.release.steps import Step
from glan.release.wanted import configs_as_built
from glan.shape.options import DropOptions


def rebuild_or_withdraw(release: Release, swept: Swept) -> None:
    if build := release.manifests.read_if_sound(Build):
        _follow_with_configs(release, swept, build)
    if cleaned := release.manifests.read_if_sound(Cleaned):
        _follow_with_cleaned_files(release, swept, cleaned)


def _run_again(step: Step[Any], swept: Swept) -> None:
    again = sweep(swept.corpus, step.start(), "Choosing rows")
    step.write(again.with_info(swept.info))


def _follow_with_configs(release: Release, swept: Swept, build: Build) -> None:
    now = Evidence.of(release.manifests, build.source)
    stale = {n: c for n, c in build.configs.items() if c.evidence not in (None, now.digest)}
    for name, config in stale.items():
        build = release.manifests.required(Build)
        if build.configs[name].evidence == now.digest:
            continue  # it was built again along with another
        same_flags, same_duplicates = _what_still_holds(release, config, build.source, now)
        if same_flags and same_duplicates:
            configs = build.configs | {name: config.model_copy(update={"evidence": now.digest})}
            write_build(release, build.model_copy(update={"configs": configs}))
            continue
        names = [name]
        if config.held_out and not same_duplicates:  # clusters decide which rows they all hold out
            names = [other for other, each in build.configs.items() if each.held_out]
        try:
            require(build.source.has_rows_of(swept.info), "The rows have changed.")
            wanted = configs_as_built(release, build, names, are_named=True)
            _run_again(BuildStep(release, swept.corpus, Sampling(seed=config.seed), wanted), swept)
            cause = "duplicates" if same_flags else "flags"
            release.notify(f"{' and '.join(names)} was built again, since the {cause} changed.")
        except GlanError as error:
            _withdraw_config(release, build, name)
            release.notify(
                f"{name} was withdrawn, since it may hold flagged rows. {error} "
                "`glan refresh` builds it again."
            )


def _what_still_holds(
    release: Release, config: Config, source: SourceInfo, now: Evidence
) -> tuple[bool, bool]:
    """Whether the flags, and the duplicates, are those that the config was built with.

    An audit may change only scores and doubts, which remove no row.
    """
    with suppress(GlanError):  # the earlier results are damaged
        before = Evidence.of(release.committed, source)
        if before.digest == config.evidence and before.duplicates:
            same_duplicates = now.duplicates and now.duplicates.tables == before.duplicates.tables
            return before.flags_digest == now.flags_digest, bool(same_duplicates)
    return False, False


def _withdraw_config(release: Release, build: Build, name: str) -> None:
    configs = {other: config for other, config in build.configs.items() if other != name}
    left_out = build.left_out | {name: "it may hold flagged rows. Run `glan refresh`"}
    write_build(release, build.model_copy(update={"configs": configs, "left_out": left_out}))


def _follow_with_cleaned_files(release: Release, swept: Swept, cleaned: Cleaned) -> None:
    flags = Evidence.of(release.manifests, cleaned.source).flags_digest
    if flags and flags == cleaned.evidence:
        return
    if not cleaned.files:
        withdraw_cleaned(release)
        return
    try:
        step = CleanStep(release, swept.corpus, DropOptions(**cleaned.flags))
        require(set(step.names) & set(cleaned.files), "This command was not given the same files.")
        _run_again(step, swept)
        release.notify(
            f"{release.root / CLEANED} was written again, since its rows or flags changed."
        )
    except GlanError as error:
        withdraw_cleaned(release)
        release.notify(
            f"{release.root / CLEANED} was withdrawn, since it may hold flagged rows. {error} "
            "`glan clean` writes it again."
        )
