"""The semantic layer, with nothing cached, beside encoding every sentence."""

import json
import os
import random
import shutil
from dataclasses import replace
from itertools import pairwise
from unittest.mock import patch

import pyarrow.parquet as pq

from bench import data
from bench.job import Job, Rows, beside
from bench.timing import OUT, call, glan
from glan.audit.semantic.pieces import cut, vocabulary_of
from glan.text.texts import Texts

_SAMPLE = 4000


def _sample_of_sentences(job: Job) -> list[str]:
    """Cut as the layer cuts them, so that the sample scales to its count."""
    file, rng = pq.ParquetFile(job.corpus), random.Random(0)
    table = file.read_row_group(file.num_row_groups // 2).slice(0, 1000)
    texts = Texts.of(str(cell) for column in table.to_pydict().values() for cell in column)
    found = cut(texts, vocabulary_of([]))
    return [
        found.string(texts, *ends) for ends in rng.sample(list(pairwise(found.sentences)), _SAMPLE)
    ]


def semantic(job: Job) -> Rows:
    cache, sample = data.WORK / "cache", data.WORK / "sentences.json"
    first = replace(job, benchmarks=(data.PUBLIC / "exams/licence-exams.parquet",))
    second = replace(job, benchmarks=(data.PUBLIC / "reworded/gsm8k-test.parquet",))
    with patch.dict(os.environ, GLAN_CACHE=str(cache)):
        glan("demo", "--layers=all", "--out", OUT)  # compiles the kernels
        for name in ("embeddings", "screens", "encoders", "benchmarks"):
            shutil.rmtree(cache / name, ignore_errors=True)
        ours = first.auditing("audit", "--layers=all", repeats=1)
        report = json.loads((OUT / "manifests/contamination.json").read_bytes())["method"][
            "semantic"
        ]
        later = second.auditing("audit", "--layers=all", repeats=1)
    sample.write_text(json.dumps(_sample_of_sentences(job)))
    imports = f"""
import json, pathlib, sentence_transformers
model = sentence_transformers.SentenceTransformer({data.ENCODER!r})
texts = json.loads(pathlib.Path({str(sample)!r}).read_text())
"""
    plain = call(imports, "model.encode(texts)")
    scaled = replace(plain, seconds=plain.seconds * report["passages"] / _SAMPLE)
    every = f"`encode` of {report['passages']:,} sentences, scaled from {_SAMPLE:,}"
    yield beside("`audit --layers all`, 39,667 items", ours, every, scaled)
    yield "Then a second benchmark, of 660 items", later, "", "", ""
