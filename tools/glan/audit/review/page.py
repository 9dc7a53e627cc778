"""One HTML file with every pair to look at. It quotes benchmarks, so it is never pushed."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
import numpy as np
import pyarrow as pa

from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark
from glan.audit.reasons import SENTENCES, Reason
from glan.audit.results.decisions import spelled
from glan.audit.results.findings import VERDICTS, Findings
from glan.audit.review.entries import (
    Description,
    Key,
    choose_pairs,
    describe,
    descriptions_table,
    keys_of,
)
from glan.corpus.sweep import Swept
from glan.kernels.arrays import to_numpy
from glan.manifest.contamination import Contamination

_TEXTS_PER_BLOCK = 500
"""The page parses a block of texts only when it shows or searches one of them."""


class Review(NamedTuple):
    page: bytes
    descriptions: pa.Table


def _as_script(text: str) -> str:
    """JSON that cannot end the script element that holds it."""
    return text.replace("<", "\\u003c")


def _items_of(benchmarks: Sequence[Benchmark], keys: list[Key]) -> dict[Key, list[Item]]:
    """For the keys whose benchmark this run has loaded."""
    loaded = {benchmark.name: benchmark for benchmark in benchmarks}
    return {
        key: benchmark.items[slice(*np.searchsorted(benchmark.positions, [key[1], key[1] + 1]))]
        for key in keys
        if (benchmark := loaded.get(key[0]))
    }


def review_of(
    findings: Findings,
    audit: Contamination,
    benchmarks: Sequence[Benchmark],
    swept: Swept,
    earlier: Mapping[Key, Description],
) -> Review:
    """`earlier` describes the pairs of benchmarks that were kept from another run."""
    chosen, over_limit = choose_pairs(findings)
    pairs = dict(zip(keys_of(findings, chosen), chosen, strict=True))
    items = _items_of(benchmarks, list(pairs))
    known = {**earlier, **describe(swept, {key: pairs[key] for key in items}, items)}
    described = {key: known[key] for key in pairs if key in known}
    digests = to_numpy(findings.items["digest"])
    file_of = audit.source.file_indexes(np.array([row for _, _, row in described], np.int64))
    data = {
        "benchmarks": [benchmark.name for benchmark in audit.benchmarks],
        "sources": [file.name for file in audit.source.files],
        "firstRows": [file.first_row for file in audit.source.files],
        "sentences": [SENTENCES[reason] for reason in Reason],
        "firstFlag": Reason.UNRECORDED,
        "textsPerBlock": _TEXTS_PER_BLOCK,
        "entries": [
            (
                int(findings.benchmark_of[pair.item]),
                key[1],
                pair.row,
                file,
                pair.reason,
                VERDICTS[pair.verdict],
                pair.scores,
                spelled(int(digests[pair.item])),
                entry.row_digest,
            )
            for (key, entry), file in zip(described.items(), file_of.tolist(), strict=True)
            for pair in [pairs[key]]
        ],
    }
    texts = [entry.texts for entry in described.values()]
    blocks = (texts[at : at + _TEXTS_PER_BLOCK] for at in range(0, len(texts), _TEXTS_PER_BLOCK))
    bundled = files("glan.audit.review")
    template = jinja2.Template(
        bundled.joinpath("page.html.jinja").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        audit=audit,
        over_limit=over_limit,
        without_text=len(pairs) - len(described),
        data=_as_script(json.dumps(data, ensure_ascii=False, separators=(",", ":"))),
        blocks=[_as_script(f"[{','.join(block)}]") for block in blocks],
        style=bundled.joinpath("page.css").read_text("utf-8"),
        script=bundled.joinpath("page.js").read_text("utf-8"),
    )
    return Review(page.encode(), descriptions_table(described))
