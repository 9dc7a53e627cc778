"""From decisions about single rows to a config's splits, and from those to its tables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.corpus.cells import TEXT, single
from glan.corpus.columns import SCHEMA
from glan.corpus.conversations import TURNS
from glan.files import digest_of
from glan.kernel import Array
from glan.manifest.common import SourceInfo
from glan.shape.clip import Cut
from glan.shape.options import BUCKETS, TEST_SHARE
from glan.shape.shaper import RULES, Decisions, Shaper
from glan.shape.splits import held_out, stratified
from glan.shape.turns import completions, prompts
from glan.text.arrays import strings, to_arrow
from glan.text.labels import DOMAINS


@dataclass(frozen=True)
class Plan:
    shaper: Shaper
    schema: pa.Schema
    splits: dict[str, Array]
    """Row ids in the order to write them. An empty split is left out."""
    removed: dict[str, int]
    held_out: str | None
    untranslated: list[str]
    cuts: dict[int, Cut]
    clipped: Array
    buckets: Array
    domains: Array

    @property
    def is_shuffled(self) -> bool:
        return bool(self.shaper.recipe.options.stratify)

    def table(self, batch: Batch, first_row: int, ids: Array) -> pa.Table:
        """The config's form of these ascending rows of a batch."""
        whole = len(ids) == batch.rows and bool(np.all(np.diff(ids) == 1))
        rows = self.shaper.retagged(
            batch.table if whole else batch.table.take(to_arrow(ids - first_row))
        )
        if (clipped := self.clipped[ids]).any():
            answers, mask = single(rows["answer"]), to_arrow(clipped)
            texts = zip(ids[clipped].tolist(), answers.filter(mask).to_pylist(), strict=True)
            cut = strings(self.cuts[row].apply(text) for row, text in texts)
            rows = rows.set_column(4, "answer", pc.replace_with_mask(answers, mask, cut))
        derived = {
            "prompt": lambda: prompts(rows, bool(self.shaper.recipe.options.system_turn)),
            "completion": lambda: completions(rows),
            "id": lambda: to_arrow(ids),
            "clipped": lambda: to_arrow(clipped),
            "length_bucket": lambda: strings(BUCKETS).take(to_arrow(self.buckets[ids])),
            "domain": lambda: strings(DOMAINS).take(to_arrow(self.domains[ids])),
        }
        columns = [derived[name]() if name in derived else rows[name] for name in self.schema.names]
        return pa.table(columns, names=self.schema.names).cast(self.schema)


class Survey:
    """The scan that gathers a shaper's decisions."""

    def __init__(self, shaper: Shaper) -> None:
        self.shaper, self.scanner = shaper, shaper.decide
        self._per_row: list[tuple[Array, ...]] = []
        self._cuts: dict[int, Cut] = {}
        self._untranslated: set[str] = set()

    def merge(self, partial: Decisions, first_row: int) -> None:
        self._per_row.append(partial[:4])
        self._cuts |= {first_row + row: cut for row, cut in partial.cuts.items()}
        self._untranslated |= partial.untranslated

    def obstacle(self, source: SourceInfo) -> str | None:
        """Why this source cannot have the config, if so."""
        recipe = self.shaper.recipe
        options, columns = recipe.options, set(source.columns)
        if "level" not in columns and (options.levels or options.stratify == "level"):
            return "the source has no level column"
        if "subject" not in columns and options.domain_map is not None:
            return "the source has no subject column"
        if not columns & {"subject", "subtopics"} and (options.tags == "mask" or recipe.translates):
            return "the source has no subject or subtopics"
        if not columns & {"subject", "level"} and options.system_turn:
            return "the source has no subject or level for a system turn"
        if "messages" in columns and not (recipe.chat or recipe.is_raw):
            return "the source has conversations, whose other turns it would lose"
        return None

    def plan(self, source: SourceInfo, leaked: Array | None, clusters: Array, seed: int) -> Plan:
        """`leaked` marks rows to drop, and `clusters` gives each row's cluster's first row."""
        recipe, options = self.shaper.recipe, self.shaper.recipe.options
        rules, levels, domains, buckets = map(np.concatenate, zip(*self._per_row, strict=True))
        self._per_row.clear()
        if leaked is not None:
            rules[leaked & ((rules == 0) | (rules > RULES.index("leak")))] = RULES.index("leak")
        ids = np.flatnonzero(rules == 0)
        if options.drop_repeats:
            firsts = np.sort(ids[np.unique(clusters[ids], return_index=True)[1]])
            rules[ids], rules[firsts], ids = RULES.index("repeat"), 0, firsts
        splits, held_digest = {"train": ids}, None
        if recipe.bucketed:
            splits = {name: ids[buckets[ids] == index] for index, name in enumerate(BUCKETS)}
        elif recipe.holds_out:
            held = held_out(levels, clusters, options.test_share or TEST_SHARE, seed)
            splits = {"train": ids[~held[ids]], "test": ids[held[ids]]}
            held_digest = digest_of(np.flatnonzero(held).tolist())
            if options.stratify:
                strata = levels if options.stratify == "level" else domains
                splits = stratified(ids, strata, held, bool(options.upsample), seed)
                rules[ids], rules[splits["train"]], rules[splits["test"]] = (
                    RULES.index("balance"),
                    0,
                    0,
                )
        clipped = np.zeros(source.rows, np.bool_)
        clipped[list(self._cuts)] = True
        counts = np.bincount(rules, minlength=len(RULES)).tolist()
        return Plan(
            self.shaper,
            self._schema(source),
            {name: chosen for name, chosen in splits.items() if len(chosen)},
            {rule: count for rule, count in zip(RULES[1:], counts[1:], strict=True) if count},
            held_digest,
            sorted(self._untranslated),
            self._cuts,
            clipped & (rules == 0),
            buckets,
            domains,
        )

    def _schema(self, source: SourceInfo) -> pa.Schema:
        recipe = self.shaper.recipe
        if recipe.chat:
            return pa.schema({"prompt": TURNS, "completion": TURNS, "id": pa.int64()})
        types = {
            f.name: pa.string() if f.type == TEXT else f.type
            for f in SCHEMA
            if f.name in source.columns
        }
        if not recipe.is_raw:
            types["id"] = pa.int64()
        if recipe.clips:
            types |= {"clipped": pa.bool_(), "length_bucket": pa.string()}
        if recipe.options.domain_map is not None:
            types["domain"] = pa.string()
        return pa.schema(types)
