"""The audit's own recall: items planted into the corpus's first rows, in memory."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from glan.audit.layers import Layer
from glan.audit.lexical.index import Index
from glan.audit.planting import PLANTS, Host, can_plant
from glan.corpus.batch import Batch
from glan.kernels.arrays import Bools
from glan.manifest.contamination import Recall
from glan.tables.records import Records

_ITEMS = 100
"""For each form, shared between the benchmarks. Items that cannot be judged are drawn too."""
_FEWEST_ITEMS = 20
_HOSTS = 200
_HOST_CHARS = 1500


def hosts_in(head: Sequence[Batch], is_flagged: Bools) -> list[Host]:
    """Unflagged rows to plant into. A row without roles lends its longest field."""
    hosts, first = list[Host](), 0
    for batch in head:
        for row in np.flatnonzero(~is_flagged[first : first + batch.rows])[
            : _HOSTS - len(hosts)
        ].tolist():
            question, answer = batch.question.string(row), batch.answer.string(row)
            if not question and not answer:
                fields = map(batch.fields.text, np.flatnonzero(batch.fields.rows == row).tolist())
                question = answer = max(fields, key=len, default="")
            hosts.append((question.strip()[:_HOST_CHARS], answer.strip()[:_HOST_CHARS]))
        first += batch.rows
    return hosts or [("", "")]


def measure_recall(
    layers: Sequence[Layer], index: Index, hosts: list[Host], seed: int
) -> list[dict[str, Recall]]:
    """For each benchmark."""
    rng, count = random.Random(seed), max(_ITEMS // len(index.benchmarks), _FEWEST_ITEMS)
    cases, planted, rows, first = [], [], [], 0
    for number, benchmark in enumerate(index.benchmarks):
        drawn = rng.sample(range(len(benchmark.items)), min(count, len(benchmark.items)))
        for form, plant in PLANTS.items():
            for item in (item for item in drawn if can_plant(form, benchmark.items[item])):
                cases.append((number, form))
                planted.append(first + item)
                rows.append(plant(benchmark.items[item], rng.choice(hosts), rng))
        first += len(benchmark.items)
    missed = np.arange(len(rows))
    for layer in layers:
        if len(missed):
            found = layer.detect(Batch(Records.from_dicts([rows[case] for case in missed])))
            is_own = found.items == np.array(planted)[missed[found.rows]]
            missed = np.delete(missed, found.rows[found.flagged & is_own])
    totals, lost = Counter(cases), Counter(cases[case] for case in missed)
    return [
        {
            form: Recall(planted=total, flagged=total - lost[number, form])
            for form in PLANTS
            if (total := totals[number, form])
        }
        for number in range(len(index.benchmarks))
    ]
