"""The overlap layer beside n-gram filters, for speed and recall."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import data, inputs
from bench.job import Job, Rows
from bench.timing import OUT, Timing, timed
from glan.audit.benchmarks import load_benchmarks
from glan.audit.options import AuditOptions
from glan.audit.planting import PLANTS
from glan.runtime import usable_cores


def _peer_inputs(folder: Path, corpus: pa.Table, texts: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("rows", "evals"):
        (folder / name).mkdir(parents=True)
    keys = {"eval_key": "exam", "split": "test"}
    items = (
        {"eval_instance_index": i, "doc_id": i + 1, "fingerprint": str(i), "question": text} | keys
        for i, text in enumerate(texts)
    )
    (folder / "evals/items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    joined = pc.binary_join_element_wise(corpus["question"], corpus["answer"], "\n").to_pylist()
    for shard in range(cores := usable_cores()):
        with (folder / f"rows/{shard}.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(
                json.dumps({"id": row, "text": joined[row]}, ensure_ascii=False) + "\n"
                for row in range(shard, len(joined), cores)
            )


def decontaminators(job: Job) -> Rows:
    """Real items are planted in the first rows. The two slow filters read only 10,000."""
    python, folder, rng = (
        data.WORK / "peers/bin/python",
        data.WORK / "decontaminators",
        random.Random(0),
    )
    if not python.exists():
        subprocess.run(["python3.12", "-m", "venv", python.parents[1]], check=True)
        subprocess.run(
            [
                python,
                "-m",
                "pip",
                "install",
                "-q",
                "decontaminate",
                "datatrove",
                "spacy",
                "regex",
                "xxhash<4",
                "orjson",
                "pyahocorasick",
            ],
            check=True,
        )
    real, made = load_benchmarks(AuditOptions(benchmark=[str(data.KMMLU), str(job.benchmark)]))
    corpus = pq.read_table(job.corpus, columns=["question", "answer"])
    kinds, hosts = (
        ("in_answer", "respaced", "edited", "worked"),
        zip(*corpus.slice(0, 800).to_pydict().values(), strict=True),
    )
    planted = [PLANTS[kind](item, next(hosts), rng) for kind in kinds for item in real.items]
    corpus = pa.concat_tables(
        [
            pa.table(list(zip(*planted, strict=True)), corpus.column_names),
            corpus.slice(len(planted)),
        ]
    )

    def row(name: str, run: Timing, rows: int, flagged: set[int]) -> tuple[object, ...]:
        found = np.isin(np.arange(len(planted)), list(flagged)).reshape(len(kinds), -1)
        return (
            name,
            run,
            f"{rows / run.seconds:,.0f}",
            *(f"{share:.0%}" for share in found.mean(axis=1)),
            f"{len(flagged) - found.sum():,} of {rows - len(planted):,}",
        )

    ours = Job(inputs.saved("planted.parquet", lambda: corpus), job.benchmark).audit(
        "overlap", "--benchmark", data.KMMLU, repeats=2
    )
    yield row(
        "glan",
        ours,
        corpus.num_rows,
        set(
            pq.read_table(OUT / "manifests/matches.parquet", filters=pc.field("flagged"))[
                "row"
            ].to_pylist()
        ),
    )
    for name, rows in (
        ("decon", 10_000),
        ("aho_corasick", corpus.num_rows),
        ("datatrove", 10_000),
    ):
        _peer_inputs(folder, corpus.slice(0, rows), [item.text for item in real.items + made.items])
        run = timed(python, Path(__file__).with_name("decontaminators.py"), name, folder)
        yield row(name, run, rows, set(json.loads(run.stdout.splitlines()[-1])))
