"""A folder remembers how each of its benchmarks was audited, and where it came from."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from glan.audit.benchmarks.loading import Benchmark, load_benchmarks
from glan.audit.options import DEFAULT_LAYERS, AuditOptions, ColumnOptions
from glan.errors import GlanError, require, some_of
from glan.manifest.common import Protocol, SourceInfo
from glan.manifest.contamination import BenchmarkResult, Contamination
from glan.options import listed
from glan.release.folder import Release
from glan.release.notes import BenchmarkNotes, path_of, place_of


class Group(NamedTuple):
    """Benchmarks that are audited alike, and so share one index and one pass of each layer."""

    options: AuditOptions
    benchmarks: list[Benchmark]


def grouped(wanted: Sequence[tuple[Benchmark, AuditOptions]], protocol: Protocol) -> list[Group]:
    groups: dict[str, Group] = {}
    for benchmark, options in wanted:
        key = repr(options.method(protocol))
        groups.setdefault(key, Group(options, [])).benchmarks.append(benchmark)
    return list(groups.values())


def as_before(
    release: Release, given: AuditOptions, earlier: BenchmarkResult | None
) -> AuditOptions:
    """The given options, and for those that were left out, what the benchmark had."""
    if earlier is None:
        return given
    if given.layers is None:
        layers = [*DEFAULT_LAYERS, *earlier.layers]
        given = replace(given, layers=layers, budget=given.budget or earlier.flags.get("budget"))
    if "semantic" in given.chosen_layers("full") and not given.encoder:
        given = replace(given, encoder=_encoders_of(release, earlier))
    return given


def _encoders_of(release: Release, earlier: BenchmarkResult) -> list[str]:
    names: list[str] = listed(earlier.flags.get("encoder"))
    notes = release.notes.benchmarks.get(earlier.name)
    folders = {Path(place).name: place for place in notes.encoders} if notes else {}
    return [str(path_of(folders[n], release.root)) if n in folders else n for n in names]


def notes_on(
    release: Release, benchmark: Benchmark, encoders: list[str], asides: str
) -> BenchmarkNotes:
    return BenchmarkNotes(
        place=place_of(benchmark.path, release.root) if benchmark.path else None,
        encoders=[place_of(name, release.root) for name in encoders if Path(name).exists()],
        asides=asides,
    )


def _load_again(
    release: Release, earlier: Sequence[BenchmarkResult], given: AuditOptions
) -> list[tuple[Benchmark, AuditOptions]]:
    """Those that can still be found, each with the options that it had."""
    found = []
    loaded: dict[tuple[str, str], list[Benchmark]] = {}
    for result in earlier:
        columns: dict[str, Any] = {
            name: result.flags.get(name) for name in given.values(ColumnOptions)
        }
        options = as_before(release, AuditOptions(device=given.device, **columns), result)
        notes = release.notes.benchmarks.get(result.name)
        place = notes.place if notes else None
        if place and not path_of(place, release.root).exists():
            place = None
        key = (_argument(release, result, place), repr(columns))
        if key not in loaded:
            loaded[key] = []
            with suppress(GlanError):
                loaded[key] = load_benchmarks(key[0], options)
        # Without its place, a file of the same name must also have the same items.
        found += [
            (benchmark, options)
            for benchmark in loaded[key]
            if benchmark.name == result.name
            and (place or result.revision or benchmark.fingerprint == result.fingerprint)
        ]
    return found


def _argument(release: Release, result: BenchmarkResult, place: str | None) -> str:
    if place is None:
        return result.argument
    path = path_of(place, release.root)
    listed_name, is_copy, own_name = result.argument.partition("=")
    return f"{listed_name}={path}" if is_copy and own_name == result.origin else str(path)


class Others(NamedTuple):
    """What becomes of the folder's benchmarks that a command did not name."""

    kept: list[str]
    to_audit: list[tuple[Benchmark, AuditOptions]]
    lapsed: dict[str, str]
    """Each with the reason."""


def sort_the_others(
    release: Release,
    earlier: Contamination,
    named: Collection[str],
    given: AuditOptions,
    protocol: Protocol,
    source: SourceInfo,
    asides: str,
) -> Others:
    """Their results stay while the text is the same. Once it changes, they are audited again."""
    others = [result for result in earlier.benchmarks if result.name not in named]
    if given.only or earlier.method.protocol != protocol:
        reason = (
            "--only was given"
            if given.only
            else f"they were for --protocol {earlier.method.protocol}"
        )
        return Others([], [], {result.name: reason for result in others})
    has_same_rows = earlier.source.has_rows_of(source)

    def is_current(result: BenchmarkResult) -> bool:
        notes = release.notes.benchmarks.get(result.name)
        return has_same_rows and (notes is None or notes.asides == asides)

    to_audit = _load_again(release, [result for result in others if not is_current(result)], given)
    found = {benchmark.name for benchmark, _ in to_audit}
    rest = [result for result in others if result.name not in found]
    if has_same_rows:
        return Others([result.name for result in rest], to_audit, {})
    leaked = [result.name for result in rest if result.flagged_rows]
    require(
        not leaked,
        f"The rows have changed, and {some_of(leaked)} flagged some of them before. glan cannot "
        "find it again: add it with --benchmark, or drop its flags with --only.",
    )
    return Others([], to_audit, {result.name: "the rows have changed" for result in rest})
