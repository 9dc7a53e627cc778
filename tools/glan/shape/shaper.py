"""A recipe with its maps and tokenizer loaded, and what it decides about each row of a batch."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.digests import digest_of
from glan.kernels.arrays import I8, I32, U8, Bools, to_arrow, to_numpy
from glan.options import listed
from glan.shape.clip import Cut, clip
from glan.shape.drops import Rule, drop_faulty_answers, remove
from glan.shape.maps import domain_named, read_domain_map, read_tag_map
from glan.shape.options import BUCKET_EDGES, Recipe
from glan.shape.tokens import TokenBudget, load_tokenizer
from glan.shape.turns import Trait, as_dicts, chat_of, has_empty_turn, refused_traits, traits_of
from glan.text.labels import DOMAINS, UNMAPPED, label_key
from glan.text.loops import first_repeats
from glan.text.texts import TEXT, Texts, lengths, scalar


class Decisions(NamedTuple):
    """An element for each row, but for the last two."""

    rules: U8
    domains: I8
    buckets: I8
    """Of the answers, after cutting."""
    traits: I32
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
            DOMAINS.index(domain_named("--domains", name)) for name in listed(options.domains)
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
        """All that a row alone can tell. `select.py` adds what needs the whole corpus."""
        recipe, options, roles = self.recipe, self.recipe.options, batch.roles
        rules, domains = np.zeros(batch.rows, np.uint8), self._domain_indexes(roles.subject)
        traits = traits_of(batch) if recipe.chat else np.zeros(batch.rows, np.int32)
        if options.levels:
            remove(rules, Rule.LEVEL, ~np.isin(to_numpy(roles.level), options.levels))
        if self._domains:
            remove(rules, Rule.DOMAIN, ~np.isin(domains, self._domains))
        if recipe.is_for_training:
            remove(rules, Rule.EMPTY, batch.is_empty)
        if recipe.format:
            remove(rules, Rule.EMPTY, has_empty_turn(batch))
            remove(rules, Rule.LABELLED_FALSE, roles.is_rejected)
            remove(rules, Rule.FORMAT, traits & refused_traits(recipe.format, recipe.as_json) != 0)
        drop_faulty_answers(rules, batch, options)
        is_measured = options.has_budget or recipe.bucketed
        sizes = lengths(batch.trimmed_answer[0]) if is_measured else np.zeros(batch.rows, np.int32)
        cuts = self._cuts(batch, sizes, rules == Rule.KEPT) if options.has_budget else {}
        for row, cut in cuts.items():
            sizes[row] = cut.end + len(cut.closer)
            rules[row] = Rule.KEPT if cut.end else Rule.TOO_LONG
        if recipe.is_for_training:
            traits[batch.trimmed_answer[1]] |= Trait.END_TOKEN
        return Decisions(
            rules,
            domains,
            np.searchsorted(options.bucket_edges or BUCKET_EDGES, sizes).astype(np.int8),
            traits,
            {row: cut for row, cut in cuts.items() if cut.end},
            self._untranslated(batch, rules == Rule.KEPT),
        )

    def _cuts(self, batch: Batch, sizes: I32, kept: Bools) -> dict[int, Cut]:
        """An empty cut for a row that cannot be made to fit."""
        options, answers, clips = self.recipe.options, batch.trimmed_answer[0], self.recipe.clips
        over = np.flatnonzero(kept & (sizes > (options.max_answer_chars or np.inf)))
        loops: dict[int, int] = {}
        if clips:
            rows = np.flatnonzero(kept) if self._tokenizer else over
            starts = first_repeats(Texts.from_arrow(answers.to_arrow().take(to_arrow(rows))))
            loops = dict(zip(rows.tolist(), starts.tolist(), strict=True))
        limit = options.max_answer_chars or 0
        cuts = {
            row: clip(answers.string(row), limit, loops[row]) if clips else Cut(0)
            for row in over.tolist()
        }
        budgets = self._token_budgets(batch, kept)
        waiting = [set(np.flatnonzero(kept & may_exceed).tolist()) for _, may_exceed in budgets]
        while any(waiting):
            for index, (budget, _) in enumerate(budgets):
                pending = {
                    row: answers.string(row)
                    for row in waiting[index]
                    if row not in cuts or cuts[row].end
                }
                changed = budget.enforce(pending, cuts, loops, clips)
                waiting[index] = set()
                for other in set(range(len(budgets))) - {index}:  # a new closer may cost tokens
                    waiting[other] |= changed
        return cuts

    def _token_budgets(self, batch: Batch, kept: Bools) -> list[tuple[TokenBudget, Bools]]:
        """Each budget, and the rows that could exceed it."""
        options, tokenizer, budgets = self.recipe.options, self._tokenizer, []
        answers = batch.trimmed_answer[0]
        if tokenizer and options.max_answer_tokens:
            short = np.diff(answers.offsets) < options.max_answer_tokens
            budget = TokenBudget(tokenizer, options.max_answer_tokens, lambda row, answer: answer)
            budgets.append((budget, ~(short & tokenizer.never_lengthens)))
        if tokenizer and options.max_example_tokens:
            chat = chat_of(
                batch, np.flatnonzero(kept), answers.to_arrow(), self.system_texts(batch)
            )
            turns = dict(
                zip(
                    np.flatnonzero(kept).tolist(),
                    as_dicts(chat, as_json=self.recipe.as_json),
                    strict=True,
                )
            )
            tools = batch.roles.tools.to_pylist()

            def example(row: int, answer: str) -> str:
                *asked, last = turns[row]
                return tokenizer.chat(
                    [*asked, last | {"content": answer}], json.loads(tools[row] or "null")
                )

            budgets.append((TokenBudget(tokenizer, options.max_example_tokens, example), kept))
        return budgets

    def _domain_indexes(self, subjects: pa.Array) -> I8:
        mapped, unmapped = self.domain_map, DOMAINS.index(UNMAPPED)
        if mapped is None:
            return np.full(len(subjects), unmapped, np.int8)
        found = _map_values(
            subjects, lambda s: DOMAINS.index(mapped.get(label_key(s), UNMAPPED)), pa.int8()
        )
        return to_numpy(found.fill_null(unmapped))

    def _untranslated(self, batch: Batch, kept: Bools) -> set[str]:
        if self.tag_map is None:
            return set()
        subjects, subtopics = (
            c.filter(to_arrow(kept)) for c in (batch.roles.subject, batch.roles.subtopics)
        )
        tags = pa.concat_arrays([subjects, pc.split_pattern(subtopics, ",").flatten()])
        found = {tag.strip() for tag in tags.drop_null().unique().to_pylist()}
        return {tag for tag in found if tag and label_key(tag) not in self.tag_map}

    def tags(self, batch: Batch) -> tuple[pa.Array, pa.Array]:
        """The subject and subtopics of each row: as they are, masked or translated."""
        glossary, roles = self.tag_map, batch.roles
        if self.recipe.options.tags == "mask":
            return (pa.repeat(scalar(""), batch.rows),) * 2
        if not glossary:
            return roles.subject, roles.subtopics

        def translated(tag: str) -> str:
            return glossary.get(label_key(tag), tag.strip())

        lists = pc.split_pattern(roles.subtopics, ",")
        tags = _map_values(lists.values, translated, TEXT)
        lists = pa.ListArray.from_arrays(lists.offsets, tags, mask=lists.is_null())
        return _map_values(roles.subject, translated, TEXT), pc.binary_join(lists, scalar(", "))

    def system_texts(self, batch: Batch) -> pa.Array | None:
        if not self.recipe.options.system_turn:
            return None
        parts = (
            (f"과목: {subject}" if subject else "", "" if level is None else f"수준: {level}")
            for subject, level in zip(
                self.tags(batch)[0].to_pylist(), batch.roles.level.to_pylist(), strict=True
            )
        )
        return pa.array(("\n".join(filter(None, part)) for part in parts), TEXT)
