"""The seed filter and the alignment, against references that try everything."""

import random

import numpy as np
import pyarrow as pa
import pytest

from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.lexical.evidence import weigh_pairs
from glan.audit.lexical.index import make_index
from glan.audit.lexical.judging import judge_pairs
from glan.audit.lexical.overlap import OverlapLayer
from glan.audit.lexical.probes import make_probes
from glan.audit.lexical.rows import fold_rows, rows_end_to_end
from glan.audit.planting import PLANTS, can_plant
from glan.corpus.batch import Batch
from glan.runtime import Runtime
from glan.tables.records import Records
from glan.text.folding import fold_all
from glan.text.texts import Texts
from support import exam_of, prose, shared, words


def with_and_without_the_filter(items, rng):
    """The flagged pairs of each."""
    rows = [
        plant(item, (prose(rng, 2), prose(rng, 6)), rng)
        for form, plant in PLANTS.items()
        for item in items
        if can_plant(form, item)
    ]
    batch = Batch(Records.from_dicts(rows))
    lookup = make_index(load_benchmarks(pa.Table.from_pylist(exam_of(items))), Runtime()).lookup
    probes, row_of = np.repeat(lookup.of_item, len(rows)), np.tile(np.arange(len(rows)), len(items))
    folded = fold_rows(batch)
    held = weigh_pairs(lookup.probes, probes, row_of, *rows_end_to_end(folded))
    every = judge_pairs(batch, folded, lookup, probes, row_of, held)
    filtered = OverlapLayer(lookup).detect(batch)
    filtered = filtered._replace(items=lookup.of_item[filtered.items])
    return [set(zip(m.items[m.flagged], m.rows[m.flagged], strict=True)) for m in (filtered, every)]


@pytest.mark.parametrize("seed", range(3))
def test_the_filter_loses_no_flag(seed):
    rng = random.Random(seed)
    options = [
        tuple(words(rng, rng.randint(1, 6)) for _ in range(rng.choice([0, 4]))) for _ in range(60)
    ]
    items = [Item((words(rng, rng.randint(3, 30)),), "", own, "".join(own[:1])) for own in options]
    filtered, every = with_and_without_the_filter(items, rng)
    assert filtered == every and len(every) > 300


@pytest.mark.parametrize("name", ["licence-exams", "mmlu"])
def test_the_filter_loses_no_flag_on_real_items(name):
    rng = random.Random(0)
    items = rng.sample(load_benchmarks(shared(f"exams/{name}.parquet"))[0].items, 80)
    filtered, every = with_and_without_the_filter(items, rng)
    assert filtered == every and len(every) > 600


def longest_common_subsequence(one, other):
    best = [0] * (len(other) + 1)
    for letter in one:
        above = best[:]
        for at, candidate in enumerate(other):
            best[at + 1] = max(best[at], above[at + 1], above[at] + (letter == candidate))
    return best[-1]


def test_what_is_held_of_a_stem_is_its_unchanged_letters():
    rng = random.Random(0)
    for _ in range(300):
        own = [words(rng, 2).replace(" ", "") for _ in range(rng.randint(4, 20))]
        changed = own[:]
        for at in rng.sample(range(len(own)), rng.randint(0, len(own) // 4)):
            changed[at] = rng.choice(["", words(rng, 1)])
        text = words(rng, 20) + "".join(changed) + words(rng, 20)
        probes, first = make_probes([Item((" ".join(own),))]).probes, np.zeros(1, np.int64)
        held = weigh_pairs(probes, first, first, *fold_all(Texts.of([text])))
        kept = sum(len(word) for word in own if word in changed)
        assert kept <= held.stem[0] / 2 <= longest_common_subsequence("".join(own), text)
