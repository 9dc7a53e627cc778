"""Which rows each config gets, from one read of the corpus and from its audit and dedup."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.digests import digest_of
from glan.kernels.arrays import I8, I64, U8, Bools, marks_of, to_numpy
from glan.manifest.common import SourceInfo
from glan.manifest.duplicates import CLUSTERS, PAIRS
from glan.manifest.evidence import Leaks, cluster_labels
from glan.shape.clip import Cut
from glan.shape.columns import Types, merge_types, types_of
from glan.shape.drops import Compared, Rule, Signs, counts_by_rule, drop_by_comparison, remove
from glan.shape.options import BUCKETS, TEST_SHARE, Recipe
from glan.shape.schema import schema_of
from glan.shape.shaper import Decisions, Shaper
from glan.shape.splits import held_out, in_giant_cluster, stratified
from glan.shape.turns import Trait
from glan.tables.splits import SPLITS

TRAIN, VALIDATION, TEST = range(len(SPLITS))


@dataclass(frozen=True)
class Plan:
    shaper: Shaper
    schema: pa.Schema
    origins: dict[str, str]
    """For each of the source's other columns in the schema, its name in `raw`."""
    json_columns: list[str]
    traits: Trait
    splits: dict[str, I64]
    """Row ids in the order to write them. An empty split is left out."""
    held_out: str | None
    untranslated: list[str]
    cuts: dict[int, Cut]
    trimmed_rows: int
    flagged_as: I64
    """For each row that is left out as a leak, the flagged row: itself, or one that it repeats."""
    # For each row of the source:
    rules: U8
    clipped: Bools
    buckets: I8
    domains: I8

    @property
    def is_shuffled(self) -> bool:
        return bool(self.shaper.recipe.options.stratify)

    @property
    def removed(self) -> dict[str, int]:
        return counts_by_rule(self.rules)


class _Partial(NamedTuple):
    decisions: list[Decisions]
    types: Types
    levels: I64 | None
    signs: Signs


def _scan(shapers: Sequence[Shaper], batch: Batch) -> _Partial:
    recipes = [shaper.recipe for shaper in shapers]
    options = [recipe.options for recipe in recipes]
    return _Partial(
        [shaper.decide(batch) for shaper in shapers],
        types_of(batch, only_images=all(recipe.chat for recipe in recipes)),
        to_numpy(batch.roles.level) if any(recipe.holds_out for recipe in recipes) else None,
        Signs.of(batch, options, with_prompts=any(each.drop_leaks for each in options)),
    )


class Survey:
    """The scan that gathers what some shapers decide."""

    def __init__(self, shapers: Sequence[Shaper]) -> None:
        self.shapers, self.scanner = shapers, partial(_scan, shapers)
        self.partials: list[tuple[int, _Partial]] = []
        self.types: Types = {}

    def merge(self, partial: _Partial, first_row: int) -> None:
        merge_types(self.types, partial.types)
        self.partials.append((first_row, partial))


def obstacle(recipe: Recipe, source: SourceInfo) -> str | None:
    """Why this source cannot have the config, if so."""
    options, roles = recipe.options, set(source.roles)
    if "level" not in roles and (options.levels or options.stratify == "level"):
        return "the source has no level column" + " of integers" * ("level" in source.columns)
    if "subject" not in roles and options.domain_map is not None:
        return "the source has no subject column"
    if not roles & {"subject", "subtopics"} and (options.tags == "mask" or recipe.translates):
        return "the source has no subject or subtopics"
    if not roles & {"subject", "level"} and options.system_turn:
        return "the source has no subject or level for a system turn"
    if "messages" in roles and recipe.is_for_training and not recipe.chat:
        return "the source has conversations, whose other turns it would lose"
    return None


class _Corpus(NamedTuple):
    """What all the configs of one survey share. An array is empty if none needs it."""

    source: SourceInfo
    compared: Compared
    levels: I64
    clusters: I64


def make_plans(
    survey: Survey,
    names: Sequence[str],
    source: SourceInfo,
    leaks: Leaks | None,
    duplicates: dict[str, pa.Table] | None,
    seed: int,
) -> dict[str, Plan]:
    """A plan for each named config of the survey. One that drops leaks needs `leaks`."""
    partials, nothing = [partial for _, partial in survey.partials], np.empty(0, np.int64)
    levels = [p.levels for p in partials if p.levels is not None]
    corpus = _Corpus(
        source,
        Compared.of([p.signs for p in partials], source, duplicates[PAIRS] if duplicates else None),
        np.concatenate([nothing, *levels]) * ("level" in source.roles),
        cluster_labels(source.rows, duplicates[CLUSTERS]) if duplicates else nothing,
    )
    return {
        shaper.recipe.name: _plan(survey, index, corpus, leaks, seed)
        for index, shaper in enumerate(survey.shapers)
        if shaper.recipe.name in names
    }


def _plan(survey: Survey, index: int, corpus: _Corpus, leaks: Leaks | None, seed: int) -> Plan:
    shaper, parts = (
        survey.shapers[index],
        [(first, p.decisions[index]) for first, p in survey.partials],
    )
    recipe, options = shaper.recipe, shaper.recipe.options
    rules, domains, buckets, traits = (
        np.concatenate([d[column] for _, d in parts]) for column in range(4)
    )
    cuts = {first + row: cut for first, decided in parts for row, cut in decided.cuts.items()}
    flagged_as = np.full(len(rules), -1)
    if leaks and options.drop_leaks:
        flagged_as = _flagged_as(leaks, corpus.compared.groups)
        remove(rules, Rule.LEAK, flagged_as >= 0)
    if recipe.bucketed:  # its splits are all for training
        remove(rules, Rule.SOURCE_SPLIT, corpus.compared.own_splits != TRAIN)
    drop_by_comparison(rules, corpus.compared, options)
    splits, held_digest = _splits(recipe, rules, corpus, buckets, domains, seed)
    kept = rules == Rule.KEPT
    present = Trait(int(np.bitwise_or.reduce(traits[kept]))) | (
        Trait.SYSTEM if options.system_turn else 0
    )
    schema, origins = schema_of(recipe, corpus.source, survey.types, present)
    return Plan(
        shaper,
        schema,
        origins,
        [name for name, origin in origins.items() if survey.types[origin].holds_json],
        present,
        {name: chosen for name, chosen in splits.items() if len(chosen)},
        held_digest,
        sorted(set().union(*(decided.untranslated for _, decided in parts))),
        cuts,
        int(np.count_nonzero(traits[kept] & Trait.END_TOKEN)),
        flagged_as[rules == Rule.LEAK],
        rules,
        marks_of(np.array(list(cuts), np.int64), len(rules)) & kept,
        buckets,
        domains,
    )


def _flagged_as(leaks: Leaks, groups: I64) -> I64:
    """For each row, the flagged row that removes it, or -1.

    A flagged question also removes its repeats, or one would stand in for it.
    """
    asking = np.flatnonzero(leaks.in_question)[::-1]
    of_group = np.full(len(groups), -1)
    of_group[groups[asking]] = asking
    repeated = np.where(leaks.cleared, -1, of_group[groups])
    return np.where(leaks.flagged, np.arange(len(groups)), repeated)


def _splits(
    recipe: Recipe, rules: U8, corpus: _Corpus, buckets: I8, domains: I8, seed: int
) -> tuple[dict[str, I64], str | None]:
    """Each split's rows, and a digest of those held out. Stratifying removes rows in `rules`."""
    options, ids = recipe.options, np.flatnonzero(rules == Rule.KEPT)
    if recipe.bucketed:
        return {name: ids[buckets[ids] == index] for index, name in enumerate(BUCKETS)}, None
    sides = (
        _sides(corpus, options.test_share or TEST_SHARE, seed)
        if recipe.holds_out
        else corpus.compared.own_splits
    )
    splits = {name: ids[sides[ids] == index] for index, name in enumerate(SPLITS)}
    if options.stratify:
        strata = corpus.levels if options.stratify == "level" else domains
        splits |= stratified(
            ids[sides[ids] != VALIDATION], strata, sides == TEST, bool(options.upsample), seed
        )
        remove(rules, Rule.BALANCE, ~marks_of(np.concatenate(list(splits.values())), len(rules)))
    return splits, digest_of(np.flatnonzero(sides == TEST).tolist()) if recipe.holds_out else None


def _sides(corpus: _Corpus, share: float, seed: int) -> I8:
    """The source's own splits stand, with their near duplicates. Else some rows are held out."""
    own, clusters = corpus.compared.own_splits, corpus.clusters
    furthest = np.zeros(len(own), np.int8)
    np.maximum.at(furthest, clusters[own != TRAIN], own[own != TRAIN])
    sides = np.where((own == TRAIN) & ~in_giant_cluster(clusters, share), furthest[clusters], own)
    if not (own == TEST).any():
        sides[held_out(corpus.levels, clusters, share, seed) & (sides == TRAIN)] = TEST
    return sides
