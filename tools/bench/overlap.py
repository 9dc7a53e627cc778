"""The overlap layer beside n-gram filters, for speed and recall, on English: their home ground."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import data, inputs
from bench.filters import decon_record, peers_python
from bench.job import Job, Rows
from bench.timing import OUT, Timing, timed
from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.planting import PLANTS
from glan.runtime import usable_cores

_FORMS = ("whole", "respaced", "edited", "with_answer")
FILTERS_HEADER = ("Filter", "Time", "Of which to start and index", *_FORMS, "Other rows flagged")
_PLANTED = 500


def _write_for_peers(folder: Path, texts: list[str], items: list[Item]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("rows", "parquet", "evals"):
        (folder / name).mkdir(parents=True)
    with (folder / "evals/items.jsonl").open("w") as file:
        for at, item in enumerate(items):
            file.write(json.dumps(decon_record(at, item.text)) + "\n")
    for shard in range(cores := usable_cores()):
        rows = [{"id": str(row), "text": texts[row]} for row in range(shard, len(texts), cores)]
        pq.write_table(pa.Table.from_pylist(rows), folder / f"parquet/{shard}.parquet")
        (folder / f"rows/{shard}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def filters(job: Job) -> Rows:
    """MMLU items are planted in the first rows. A run on 100 rows shows each one's fixed cost."""
    exam, rng = data.PUBLIC / "exams/mmlu.parquet", random.Random(0)
    items, texts = (
        load_benchmarks(exam)[0].items,
        pq.read_table(inputs.english())["text"].to_pylist(),
    )
    plants = [(form, item) for form in _FORMS for item in rng.sample(items, _PLANTED)]
    for at, (form, item) in enumerate(plants):
        texts[at] = "\n".join(PLANTS[form](item, (texts[at], texts[-at]), rng).values())

    def ours(own: list[str]) -> tuple[Timing, list[int]]:
        corpus = data.WORK / "planted.parquet"
        pq.write_table(pa.table({"text": own}), corpus, row_group_size=1000)
        run = Job("", corpus, (exam,)).auditing("audit", "--layers=overlap")
        flagged = pq.read_table(OUT / "manifests/matches.parquet", filters=pc.field("flagged"))
        return run, flagged["row"].to_pylist()

    def theirs(name: str, own: list[str]) -> tuple[Timing, list[int]]:
        _write_for_peers(folder := data.WORK / "decontaminators", own, items)
        run = timed(peers_python(), Path(__file__).with_name("decontaminators.py"), name, folder)
        return run, list(map(int, json.loads(run.stdout.splitlines()[-1])))

    for name in ("glan", "corpus_assay", "aho_corasick", "decon", "datatrove"):
        (fixed, _), (run, rows) = (
            ours(own) if name == "glan" else theirs(name, own) for own in (texts[-100:], texts)
        )
        found = np.isin(np.arange(len(plants)), rows).reshape(len(_FORMS), -1)
        shares = (f"{share:.0%}" for share in found.mean(axis=1))
        yield name, run, f"{fixed.seconds:.1f} s", *shares, len(set(rows)) - found.sum()
