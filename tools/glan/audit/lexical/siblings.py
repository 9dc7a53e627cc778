"""The sibling test: how often the verdict takes one item of a benchmark for another.

The even items are the benchmark, and the odd ones are rows, each with its answer. No row is a
leak unless the benchmark repeats itself, so the test needs no labels and no planted text.
"""

import random
from contextlib import suppress

from pydantic import ValidationError

from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark
from glan.audit.lexical.index import cache_path, lookup_of
from glan.audit.lexical.overlap import OverlapLayer
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.planting import written_out
from glan.corpus.batch import Batch
from glan.files import atomic_write
from glan.manifest.contamination import Siblings
from glan.tables.records import Records

_MOST_ROWS = 500


def _same(one: str, other: str) -> bool:
    return "".join(one.casefold().split()) == "".join(other.casefold().split())


def _is_repeat(item: Item, other: Item, is_templated: bool) -> bool:
    """An exam also repeats a question in other words, with the same right answer."""
    solution = item.solution or item.answer
    quotes_it = (
        len(solution) >= LIMITS.shortest_solution and solution in other.text + other.solution
    )
    if quotes_it or _same(item.text, other.text):
        return True
    has_same_answer = bool(item.options and item.answer) and _same(item.answer, other.answer)
    return has_same_answer and (not is_templated or _same(item.stem, other.stem))


def _measure(benchmark: Benchmark) -> Siblings:
    halves: tuple[list[Item], list[Item]] = [], []
    for item, position in zip(benchmark.items, benchmark.positions.tolist(), strict=True):
        halves[position % 2].append(item)
    items, others = halves
    if not (items and others):
        return Siblings(rows=0, flagged=0, repeats=0)
    others = random.Random(0).sample(others, min(len(others), _MOST_ROWS))
    rows = [{"question": written_out(o), "answer": o.solution or o.answer} for o in others]
    lookup = lookup_of(items)
    found = OverlapLayer(lookup).detect(Batch(Records.from_dicts(rows)))
    found = found.where(found.flagged)
    is_templated = lookup.probes.is_templated[lookup.of_item]
    repeats = {
        row
        for item, row in zip(found.items.tolist(), found.rows.tolist(), strict=True)
        if _is_repeat(items[item], others[row], is_templated[item])
    }
    flagged = set(found.rows.tolist()) - repeats
    return Siblings(rows=len(rows) - len(repeats), flagged=len(flagged), repeats=len(repeats))


def sibling_test(benchmark: Benchmark) -> Siblings:
    path = cache_path(benchmark, "json")
    with suppress(OSError, ValidationError):
        return Siblings.model_validate_json(path.read_bytes())
    result = _measure(benchmark)
    with suppress(OSError), atomic_write(path, durable=False) as draft:
        draft.write_text(result.model_dump_json())
    return result
