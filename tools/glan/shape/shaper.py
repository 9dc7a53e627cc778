"""A recipe with its maps and tokenizer loaded: what it decides about each row, and makes of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.corpus.cells import TEXT, single
from glan.files import digest_of
from glan.kernel import Array
from glan.shape.clip import Cut, clip
from glan.shape.maps import domain_named, read_domain_map, read_tag_map
from glan.shape.options import BUCKET_EDGES, Recipe
from glan.shape.tokens import TokenBudget, load_tokenizer
from glan.shape.turns import prompts
from glan.text.arrays import strings, to_arrow, to_numpy
from glan.text.labels import DOMAINS, UNMAPPED, label_key
from glan.text.utf8 import lengths

RULES = (
    "kept",
    "level",
    "domain",
    "leak",
    "refusal",
    "loop",
    "unfinished",
    "too_long",
    "repeat",
    "balance",
)
"""In the order that they apply."""


class Decisions(NamedTuple):
    rules: Array
    """The index of the rule that removes each row."""
    levels: Array
    """Empty unless the config holds rows out."""
    domains: Array
    buckets: Array
    """Of the answers, after cutting."""
    cuts: dict[int, Cut]
    untranslated: set[str]


def _map_values(column: pa.Array, change: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    encoded = column.dictionary_encode()
    return pa.array(map(change, encoded.dictionary.to_pylist()), kind).take(encoded.indices)


class Shaper:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, options = recipe, recipe.options
        self.tag_map = None if options.tag_map is None else read_tag_map(options.tag_map)
        self.domain_map = (
            None if options.domain_map is None else read_domain_map(options.domain_map)
        )
        self._domains = [
            DOMAINS.index(domain_named("--domains", name)) for name in options.domains or ()
        ]
        self._tokenizer = load_tokenizer(str(options.tokenizer)) if options.tokenizer else None
        if self._tokenizer and options.max_example_tokens:
            self._tokenizer.require_template()

    def described(self) -> dict[str, Any]:
        """The options for a manifest: files by digest, and no local path."""
        parts = {"tag_map": self.tag_map, "domain_map": self.domain_map}
        digests = {name: digest_of(part) for name, part in parts.items() if part}
        if self._tokenizer:
            digests["tokenizer_digest"] = self._tokenizer.digest
        return self.recipe.options.as_flags() | digests

    def decide(self, batch: Batch) -> Decisions:
        options, rules = self.recipe.options, np.zeros(batch.rows, np.uint8)

        def remove(rule: str, rows: Array) -> None:
            rules[rows & (rules == 0)] = RULES.index(rule)

        levels, domains = batch.levels, self._domain_indexes(batch.column("subject"))
        if options.levels:
            remove("level", ~np.isin(levels, options.levels))
        if self._domains:
            remove("domain", ~np.isin(domains, self._domains))
        if options.drop_refusals:
            remove("refusal", batch.faults.refusal)
        if options.drop_loops:
            remove("loop", batch.faults.loop_start >= 0)
        if options.drop_unfinished:
            remove("unfinished", batch.faults.unfinished)
        sizes = lengths(batch.texts("answer"))
        cuts = self._cuts(batch, sizes, rules == 0)
        for row, cut in cuts.items():
            sizes[row] = cut.end + len(cut.closer)
        remove("too_long", sizes == 0)
        cuts = {row: cut for row, cut in cuts.items() if cut.end}
        return Decisions(
            rules,
            levels if self.recipe.holds_out else np.empty(0, levels.dtype),
            domains,
            np.searchsorted(options.bucket_edges or BUCKET_EDGES, sizes).astype(np.int8),
            cuts,
            self._untranslated(batch, rules == 0),
        )

    def _cuts(self, batch: Batch, sizes: Array, kept: Array) -> dict[int, Cut]:
        options, answers = self.recipe.options, batch.texts("answer")
        over = np.flatnonzero(kept & (sizes > (options.max_answer_chars or np.inf)))
        loops = (
            batch.loop_starts(np.flatnonzero(kept) if self._tokenizer else over)
            if self.recipe.clips
            else {}
        )
        limit = options.max_answer_chars or 0
        cuts = {
            row: clip(answers.string(row), limit, loops[row]) if self.recipe.clips else Cut(0)
            for row in over.tolist()
        }
        budgets = self._token_budgets(batch)
        waiting = [set(np.flatnonzero(kept & may_exceed).tolist()) for _, may_exceed in budgets]
        while any(waiting):
            for index, (budget, _) in enumerate(budgets):
                rows = {
                    row: answers.string(row)
                    for row in waiting[index]
                    if row not in cuts or cuts[row].end
                }
                changed, waiting[index] = (
                    budget.enforce(rows, cuts, loops, self.recipe.clips),
                    set(),
                )
                for other in set(range(len(budgets))) - {index}:  # a new closer may cost tokens
                    waiting[other] |= changed
        return cuts

    def _token_budgets(self, batch: Batch) -> list[tuple[TokenBudget, Array]]:
        """Each budget, and the rows that could exceed it."""
        options, tokenizer, budgets = self.recipe.options, self._tokenizer, []
        if tokenizer and options.max_answer_tokens:
            short = np.diff(batch.texts("answer").offsets) < options.max_answer_tokens
            budget = TokenBudget(tokenizer, options.max_answer_tokens, lambda row, answer: answer)
            budgets.append((budget, ~(short & tokenizer.never_lengthens)))
        if tokenizer and options.max_example_tokens:
            asked = prompts(self.retagged(batch.table), bool(options.system_turn)).to_pylist()

            def example(row: int, answer: str) -> str:
                return tokenizer.chat([*asked[row], {"role": "assistant", "content": answer}])

            budgets.append(
                (
                    TokenBudget(tokenizer, options.max_example_tokens, example),
                    np.ones(batch.rows, np.bool_),
                )
            )
        return budgets

    def _domain_indexes(self, subjects: pa.Array) -> Array:
        mapped, unmapped = self.domain_map, DOMAINS.index(UNMAPPED)
        if mapped is None:
            return np.full(len(subjects), unmapped, np.int8)
        found = _map_values(
            subjects, lambda s: DOMAINS.index(mapped.get(label_key(s), UNMAPPED)), pa.int8()
        )
        return to_numpy(found.fill_null(unmapped))

    def _untranslated(self, batch: Batch, kept: Array) -> set[str]:
        if self.tag_map is None:
            return set()
        rows = batch.table.select(["subject", "subtopics"]).filter(to_arrow(kept))
        tags = [single(rows["subject"]), pc.split_pattern(single(rows["subtopics"]), ",").flatten()]
        found = {tag.strip() for tag in pa.concat_arrays(tags).drop_null().unique().to_pylist()}
        return {tag for tag in found if tag and label_key(tag) not in self.tag_map}

    def retagged(self, rows: pa.Table) -> pa.Table:
        glossary = self.tag_map or {}

        def translated(tag: str) -> str:
            return glossary.get(label_key(tag), tag.strip())

        if self.recipe.options.tags == "mask":
            subject = subtopics = pa.repeat(strings([""])[0], rows.num_rows)
        elif glossary:
            subject = _map_values(single(rows["subject"]), translated, TEXT)
            lists = pc.split_pattern(single(rows["subtopics"]), ",")
            tags = _map_values(lists.values, translated, TEXT)
            lists = pa.ListArray.from_arrays(lists.offsets, tags, mask=lists.is_null())
            subtopics = pc.binary_join(lists, pa.scalar(", ", TEXT))
        else:
            return rows
        return rows.set_column(1, "subject", subject).set_column(3, "subtopics", subtopics)
